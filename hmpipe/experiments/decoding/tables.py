"""How well the hidden rates give back the position on the line."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from hmpipe.analysis.metrics import decoded, rmse, slope
from hmpipe.analysis.tables import (
    joined,
    ordered,
    per_run,
    pooled,
    rows,
    summarised,
    untrained_scores,
)
from hmpipe.config.data import Line
from hmpipe.datasets.sampling import on_line
from hmpipe.store.results import Results, Stored


def pooled_networks(results: Results, stored: Stored) -> int:
    return results.settings.pooled_networks[str(stored.labels["circuit"])]


def _rmse(data: xr.Dataset) -> np.ndarray:
    return rmse(decoded(data.hidden_hz.values, Line()), data.position.values)


def runs(results: Results) -> pd.DataFrame:
    frames = []
    for stored in results.where(role="decoding"):
        data = stored.load()
        positions, hidden_hz = data.position.values, data.hidden_hz.values
        estimates = decoded(hidden_hz, Line())
        together = decoded(pooled(hidden_hz, pooled_networks(results, stored)), Line())
        untrained = untrained_scores(stored, _rmse)
        columns = {
            "rmse": _rmse(data),
            "untrained_rmse": untrained,
            "gain_over_untrained": 1 - _rmse(data) / untrained,
            "slope": slope(positions, estimates),
            "pooled_rmse": rmse(together, positions),
        }
        frames.append(per_run(stored, data, **columns))
    return ordered(joined(frames), "circuit rule seed rmse")


def line_of_rates() -> pd.DataFrame:
    positions = np.linspace(-1, 1, 41)
    return rows("line", *on_line(Line(), positions, 2).T, value=positions)


class Decoded(NamedTuple):
    line: pd.DataFrame  # both the dataset and the prior
    examples: pd.DataFrame  # of the model with the median RMSE
    rmse: pd.DataFrame


def _example(stored: Stored, table: pd.DataFrame) -> pd.DataFrame:
    ranked = table[table.rule == stored.rule].sort_values("rmse")
    seed = ranked.seed.iloc[len(ranked) // 2]
    run = stored.load().sel(seed=seed)
    return rows(stored.rule, run.position.values, decoded(run.hidden_hz.values, Line()), seed=seed)


def decoded_positions(results: Results, table: pd.DataFrame) -> Decoded:
    kinds = {"rmse": "single", "pooled_rmse": "pooled"}
    errors = table.rename(columns=kinds).melt("rule", list(kinds.values())).dropna()
    return Decoded(
        line_of_rates(),
        joined(_example(stored, table) for stored in results.where(role="decoding")),
        summarised(errors, "variable", "rule", "value"),
    )
