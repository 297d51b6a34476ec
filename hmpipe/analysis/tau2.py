"""The delta-rule deviation, and matching against the means of the other networks, over τ2."""

import pandas as pd

from hmpipe.analysis import delta_rule, generative
from hmpipe.analysis.tables import joined, ordered, summarised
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


def tau2(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    networks = matching(table)
    named = networks.assign(
        name=networks.group if table.rule.nunique() == 1 else networks.rule + ", " + networks.group
    )
    deviations = summarised(
        table[table.deviation_hz.notna()], "A", "rule", "tau2_ms", "deviation_hz"
    )
    return joined([deviations, summarised(named, "B", "name", "tau2_ms", "share")])
