"""How well the hidden rates give back the position on the line."""

import numpy as np
import pandas as pd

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


def pool_size(results: Results, stored: Stored) -> int:
    return results.settings.pooled_networks[str(stored.labels["circuit"])]


def runs(results: Results) -> pd.DataFrame:
    frames = []
    for stored in results.where(role="decoding"):
        data = stored.load()
        positions, hidden_hz = data.position.values, data.hidden_hz.values
        estimates, together = (
            decoded(hidden_hz, Line()),
            decoded(pooled(hidden_hz, pool_size(results, stored)), Line()),
        )
        untrained = untrained_scores(
            stored,
            lambda blank: rmse(decoded(blank.hidden_hz.values, Line()), blank.position.values),
        )
        columns = {
            "rmse": rmse(estimates, positions),
            "untrained_rmse": untrained,
            "gain_over_untrained": 1 - rmse(estimates, positions) / untrained,
            "slope": slope(positions, estimates),
            "pooled_rmse": rmse(together, positions),
        }
        frames.append(per_run(stored, data, **columns))
    return ordered(joined(frames), "circuit rule seed rmse")


def line_panel(panel: str) -> pd.DataFrame:
    positions = np.linspace(-1, 1, 41)
    return rows(panel, "line", *on_line(Line(), positions, 2).T, value=positions)


def decoding(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    frames = [line_panel("A"), line_panel("B")]
    for stored in results.where(role="decoding"):
        rule, data = stored.rule, stored.load()
        ranked = table[table.rule == rule].sort_values("rmse")
        seed = ranked.seed.iloc[len(ranked) // 2]
        frames.append(
            rows(
                "C",
                rule,
                data.position.values,
                decoded(data.hidden_hz.sel(seed=seed).values, Line()),
                seed=seed,
            )
        )
    for name, column in (("single", "rmse"), ("pooled", "pooled_rmse")):
        frames.append(
            summarised(
                table.dropna(subset=column).assign(kind=name), "RMSE", "kind", "rule", column
            )
        )
    return joined(frames)
