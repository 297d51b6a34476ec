"""Shapes that all tables share.

A figure's table is long: ``panel`` and ``series`` say where a row is drawn, ``x`` and ``y`` are its
coordinates, and a row may have ``low`` and ``high``, ``n``, or the ``value`` of a map's cell.
``spread`` says what ``low`` and ``high`` are.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from hmpipe.store.health import flags
from hmpipe.store.results import Stored

Spread = Literal["SEM", "SD", "95% interval"]


def named_rows(stored: Stored, seeds: Sequence[int]) -> pd.DataFrame:
    """A sweep's key takes the place of a label of its name, and τ2 then has a second column."""
    labels = stored.labels | stored.series.point
    if "tau2_ms" in stored.series.point:
        labels["kernel_tau2_ms"] = stored.labels["tau2_ms"]
    return pd.DataFrame(labels | {"seed": list(seeds)}).astype({"tau2_ms": float})


def per_run(stored: Stored, data: xr.Dataset, **columns: ArrayLike) -> pd.DataFrame:
    """A row for each seed: its labels, these columns, its flags, and the folder of its file."""
    frame = named_rows(stored, data.seed.values.tolist()).assign(**columns)
    summaries = {str(name): v.values for name, v in data.data_vars.items() if v.dims == ("seed",)}
    flagged = [flags(row) for row in frame.assign(**summaries).to_dict("records")]
    return frame.assign(flags=flagged, key=stored.series.key)


def untrained_scores(stored: Stored, score: Callable[[xr.Dataset], np.ndarray]) -> np.ndarray:
    """Of the same wirings before training. NaN where those were not run."""
    scores = pd.Series(np.nan, stored.series.seeds)
    if stored.untrained is None:
        return scores.to_numpy()
    blank = stored.untrained
    return pd.Series(score(blank.load()), blank.series.seeds).reindex_like(scores).to_numpy()


def joined(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([frame for frame in frames if len(frame)], ignore_index=True)


def ordered(frame: pd.DataFrame, first: str) -> pd.DataFrame:
    names = first.split()
    return frame[names + [name for name in frame if name not in names]]


def half_width(sd: Any, n: Any, spread: Spread) -> Any:
    if spread == "SD":
        return sd
    return sd / np.sqrt(n) * (stdtrit(n - 1, 0.975) if spread == "95% interval" else 1)


def summarised(
    frame: pd.DataFrame, panel: str, series: str, x: str, y: str, spread: Spread = "SEM"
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
        spread=spread,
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
