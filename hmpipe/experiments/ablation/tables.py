"""What each mechanism gives: the change on the same wirings when it is switched off."""

from typing import NamedTuple

import pandas as pd

from hmpipe.analysis.tables import joined, ordered, summarised
from hmpipe.experiments.decoding import tables as decoding
from hmpipe.experiments.generative import tables as generative
from hmpipe.store.results import Results


def runs(results: Results) -> pd.DataFrame:
    return ordered(
        joined([generative.runs(results), decoding.runs(results)]),
        "circuit variant rule dataset seed js rmse",
    )


class Changes(NamedTuple):
    """From the whole circuit to each variant."""

    divergence: pd.DataFrame
    rmse: pd.DataFrame


def _pooling(table: pd.DataFrame, networks: int) -> pd.Series:
    """Pooling is added, not taken away. Each set of networks is paired with its own members."""
    whole = table[(table.variant == "whole") & table.rmse.notna()].set_index(["rule", "seed"])
    members = whole.rmse.groupby("rule").transform(
        lambda rmse: rmse.rolling(networks).mean().shift(1 - networks)
    )
    return whole.pooled_rmse - members


def _change_in(measure: str, table: pd.DataFrame, added: dict[str, pd.Series]) -> pd.DataFrame:
    values = table.pivot_table(measure, ["rule", "seed"], "variant", sort=False)
    differences = values.drop(columns="whole").sub(values["whole"], axis=0).assign(**added)
    long = differences.melt(var_name="variant", ignore_index=False).reset_index().dropna()
    summary = summarised(long, "rule", "variant", "value", "95% interval")
    return summary.assign(whole=summary.series.map(values["whole"].groupby("rule").mean()))


def changes(results: Results, table: pd.DataFrame) -> Changes:
    networks = results.settings.pooled_networks[table.circuit.iloc[0]]
    pooling = {f"pooling {networks} networks": _pooling(table, networks)}
    datasets = ", ".join(table.dataset.dropna().unique())
    return Changes(
        _change_in("js", table, {}).assign(datasets=datasets), _change_in("rmse", table, pooling)
    )
