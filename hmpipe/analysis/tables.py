"""Shapes that all tables share.

A figure's table is long: ``panel`` and ``series`` say where a row is drawn, ``x`` and ``y`` are its
coordinates, and a row may have ``low`` and ``high``, ``n``, or the ``value`` of a map's cell.
"""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import stdtrit

from hmpipe.store.health import flags
from hmpipe.store.results import Stored

Spread = Literal["sem", "sd", "ci"]


def per_run(stored: Stored, data: xr.Dataset, **columns: Any) -> pd.DataFrame:
    """A row for each seed: its labels, these columns, and its flags."""
    summaries = pd.DataFrame(
        {k: v.values for k, v in data.data_vars.items() if v.dims == ("seed",)}
    )
    labels = {key: [value] * data.sizes["seed"] for key, value in stored.labels.items()}
    flagged = [flags(row) for row in summaries.to_dict("records")]
    frame = pd.DataFrame({**labels, "seed": data.seed.values, **columns, "flags": flagged})
    return frame.astype({"tau2_ms": float})


def joined(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([frame for frame in frames if len(frame)], ignore_index=True)


def ordered(frame: pd.DataFrame, first: str) -> pd.DataFrame:
    names = first.split()
    return frame[names + [name for name in frame if name not in names]]


def half_width(sd: Any, n: Any, spread: Spread) -> Any:
    if spread == "sd":
        return sd
    return sd / np.sqrt(n) * (stdtrit(n - 1, 0.975) if spread == "ci" else 1)


def summarised(
    frame: pd.DataFrame, panel: str, series: str, x: str, y: str, spread: Spread = "sem"
) -> pd.DataFrame:
    """The mean of column ``y`` at each ``x``, for each value of column ``series``."""
    stats = frame.groupby([series, x], sort=False)[y].agg(["mean", "std", "count"]).reset_index()
    half = half_width(stats["std"], stats["count"], spread)
    centre = stats["mean"]
    return rows(
        panel,
        stats[series],
        stats[x],
        centre,
        low=centre - half,
        high=centre + half,
        n=stats["count"],
    )


def over_seeds(panel: str, series: str, x: Any, values: np.ndarray) -> pd.DataFrame:
    """The mean and SEM of [seed, x]."""
    long = pd.DataFrame({"series": series, "x": np.tile(x, len(values)), "y": np.ravel(values)})
    return summarised(long, panel, "series", "x", "y")


def rows(panel: Any, series: Any, x: Any, y: Any, **more: Any) -> pd.DataFrame:
    return pd.DataFrame({"panel": panel, "series": series, "x": x, "y": y, **more})


def grid(panel: str, series: str, x: Any, y: Any, values: np.ndarray, **more: Any) -> pd.DataFrame:
    """A map of values [x, y]."""
    return rows(
        panel, series, np.repeat(x, len(y)), np.tile(y, len(x)), value=np.ravel(values), **more
    )


def pooled(hidden_hz: np.ndarray, size: int) -> np.ndarray:
    """Hidden rates averaged over disjoint sets of networks, each at its first member's place."""
    result, sets = np.full(hidden_hz.shape, np.nan), len(hidden_hz) // size * (size > 1)
    means = hidden_hz[: sets * size].reshape(sets, size, *hidden_hz.shape[1:]).mean(1)
    result[: sets * size : size] = means
    return result
