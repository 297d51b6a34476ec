"""Spike times, from a table or from an NWB units table, counted in windows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from hmpipe.config.base import ConfigError, within
from hmpipe.config.data import FileSettings, SpikeTimes
from hmpipe.datasets.layout import find_layout
from hmpipe.datasets.table import (
    MAX_NUMBERS,
    Table,
    find_columns,
    neurons,
    numbered,
    require_few_enough,
)
from hmpipe.datasets.text import blocks, numbers

MOST_UNITS = 10_000  # in a file, before some are chosen
ROUNDING = 1e-9  # of a window, so that a spike on an edge is in the window that starts there


@dataclass
class Spikes:
    times_s: dict[str, np.ndarray]  # by unit
    observed_s: dict[str, np.ndarray] = field(default_factory=dict)  # [interval, start and stop]


def _unit_name(label: object) -> str:
    """3, 3.0 and 03 are one unit, however a block of the file was parsed."""
    return re.sub(r"^0*(\d+)(\.0*)?$", r"\1", str(label).strip())


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _by_unit(parts: Iterable[pd.DataFrame], place: str, settings: FileSettings) -> Spikes:
    """From parts of a table, whose rows are labelled with their place in the file."""
    found: dict[str, list[np.ndarray]] = {}
    for part in parts:
        is_whole = np.isfinite(part["time_s"]) & part["unit"].notna()
        if settings.missing == "error" and not is_whole.all():
            raise ConfigError(
                f"{place} {is_whole.idxmin()} lacks a unit or a time. Mend it, or set 'missing: drop'"
            )
        if len(found) > MOST_UNITS or part["unit"].nunique() > MOST_UNITS:
            raise ConfigError(f"has over {MOST_UNITS:,} units; check 'spike_times.unit'")
        for unit, times_s in part[is_whole].groupby("unit", sort=False)["time_s"]:
            found.setdefault(_unit_name(unit), []).append(times_s.to_numpy())
    return Spikes({unit: np.concatenate(found[unit]) for unit in sorted(found, key=_natural)})


def _two_columns(columns: SpikeTimes, names: list[str]) -> list[int]:
    return find_columns("spike_times", [columns.unit, columns.time_s], names)


def spikes_in_text(path: Path, columns: SpikeTimes, settings: FileSettings) -> Spikes:
    layout = find_layout(path, settings)
    with within(layout.where_named):
        unit, time = _two_columns(columns, layout.names)

    def parts() -> Iterator[pd.DataFrame]:
        for frame in blocks(path, layout):
            times_s = numbers(frame, [time], layout)[:, 0]
            yield pd.DataFrame({"unit": frame[unit], "time_s": times_s})

    return _by_unit(parts(), "line", settings)


def spikes_in_matrix(matrix: np.ndarray, columns: SpikeTimes, settings: FileSettings) -> Spikes:
    matrix = matrix.T if settings.transpose else matrix
    chosen = matrix[:, _two_columns(columns, numbered(min(matrix.shape[1], MOST_UNITS)))]
    return _by_unit(
        [pd.DataFrame(chosen, columns=["unit", "time_s"], dtype=float)], "row", settings
    )


def spikes_in_nwb(path: Path) -> Spikes:
    try:
        from pynwb import NWBHDF5IO
    except ImportError:
        raise ConfigError("is read with pynwb; run 'pip install pynwb'") from None
    try:
        with NWBHDF5IO(path, "r") as file:
            units = file.read().units
            if units is None or "spike_times" not in units.colnames:
                raise ConfigError("has no units table with spike times")
            if len(units.spike_times.data) > MAX_NUMBERS:
                raise ConfigError(f"has over {MAX_NUMBERS:,} spikes, which is the limit")
            names = list(map(str, units.id[:]))
            if len(set(names)) < len(names):
                raise ConfigError("has two units with the same id; give each its own")
            spikes = Spikes(dict(zip(names, units["spike_times"][:], strict=True)))
            if "obs_intervals" in units.colnames:
                spikes.observed_s = dict(zip(names, units["obs_intervals"][:], strict=True))
            return spikes
    except (OSError, TypeError, KeyError) as error:
        raise ConfigError(f"is no NWB file: {error}") from None


def _observed(intervals_s: np.ndarray, windows: np.ndarray, window_s: float) -> np.ndarray:
    is_inside = np.zeros(len(windows), bool)
    for start, stop in np.reshape(intervals_s, (-1, 2)) / window_s:
        first, last = np.searchsorted(windows, [start - ROUNDING, stop - 1 + ROUNDING])
        is_inside[first:last] = True
    return is_inside


def counted(spikes: Spikes, window_ms: float, settings: FileSettings) -> Table:
    """Windows start at multiples of their length, and run from the first spike to the last."""
    units, window_s = list(spikes.times_s), window_ms / 1000
    names = [units[k] for k in neurons(units, settings, by_number=False)]
    require_few_enough(len(names))
    ends_s = [
        end(times) for times in spikes.times_s.values() if len(times) for end in (np.min, np.max)
    ]
    if not ends_s or not np.isfinite(ends_s).all():
        raise ConfigError("has no spikes, or one with no finite time")

    def window_of(times_s: np.ndarray) -> np.ndarray:
        return np.floor(np.asarray(times_s, float) / window_s + ROUNDING)

    first, last = window_of(np.array([min(ends_s), max(ends_s)]))
    if (last - first) * max(1, len(names)) > MAX_NUMBERS:
        raise ConfigError(
            f"spans {max(ends_s) - min(ends_s):,.0f} s, which is {last - first:,.0f} windows and too"
            " many. Raise 'window_ms', and check that the times are in seconds"
        )
    windows = np.arange(first, last + 1)
    counts, is_kept = np.empty((len(windows), len(names)), np.float32), np.ones(len(windows), bool)
    for k, name in enumerate(names):
        own = (window_of(spikes.times_s[name]) - first).astype(int)
        counts[:, k] = np.bincount(own, minlength=len(windows))
        if name in spikes.observed_s:
            is_kept &= _observed(spikes.observed_s[name], windows, window_s)
    notes = [
        f"{counts.sum(dtype=float):,.0f} spikes, counted in windows of {window_ms:g} ms"
        f" from {first * window_s:g} to {(last + 1) * window_s:g} s"
    ]
    if not is_kept.all():
        notes.append(f"{(~is_kept).sum():,} windows left out, in which some unit was not observed")
    starts_s = windows[is_kept] * window_s
    return Table(counts[is_kept], names, lambda row: f"the window at {starts_s[row]:g} s", notes)
