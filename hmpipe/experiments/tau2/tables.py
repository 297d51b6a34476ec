"""The delta-rule deviation, and matching against the means of the other networks, over τ2."""

from typing import NamedTuple

import pandas as pd

from hmpipe.analysis.tables import joined, ordered, summarised
from hmpipe.experiments.delta_rule import tables as delta_rule
from hmpipe.experiments.generative import tables as generative
from hmpipe.store.results import Results


def runs(results: Results) -> pd.DataFrame:
    """Delta-rule runs have no dataset, and generative runs no deviation."""
    return ordered(
        joined([generative.runs(results), delta_rule.runs(results)]),
        "circuit rule tau2_ms dataset seed deviation_hz",
    )


def matching(table: pd.DataFrame) -> pd.DataFrame:
    networks = generative.networks(table[table.js.notna()]).sort_index()
    return networks.assign(share=networks.matches_others / networks.datasets)


class Effects(NamedTuple):
    deviation: pd.DataFrame
    matching: pd.DataFrame


def effects(results: Results, table: pd.DataFrame) -> Effects:
    networks = matching(table)
    names = networks.group if table.rule.nunique() == 1 else networks.rule + ", " + networks.group
    return Effects(
        summarised(table[table.deviation_hz.notna()], "rule", "tau2_ms", "deviation_hz"),
        summarised(networks.assign(name=names).dropna(subset="share"), "name", "tau2_ms", "share"),
    )
