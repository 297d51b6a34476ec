"""From a user's file to a recording. What is in doubt is an error, and what is left out is noted."""

import csv
import functools
import zipfile
import zlib
from pathlib import Path

import numpy as np

from hmpipe.config.base import ConfigError
from hmpipe.config.data import MAX_HZ, FileSettings
from hmpipe.datasets.checks import refuse_times_and_labels, refuse_totals, require
from hmpipe.datasets.recording import MEAN_HZ, SD_HZ, Recording, Scale, fit_scale, held_out_blocks
from hmpipe.datasets.table import MAX_BYTES, Table, from_matrix, listing, require_few_enough

MIN_ROWS = 10
MOST_ROWS, MOST_NUMBERS = 1_000_000, 16_000_000  # kept; a training draws 125,000 rows
LARGEST = 1e30  # Single precision ends soon after.
ARRAYS = (".npy", ".npz", ".mat")
FOR_TEXT = {"delimiter", "decimal", "header", "index", "skip_lines"}
UNUSED = {
    ".npy": {*FOR_TEXT, "variable"},
    ".npz": FOR_TEXT,
    ".mat": FOR_TEXT,
    ".nwb": {*FOR_TEXT, "variable", "transpose"},
}


def _table(path: Path, settings: FileSettings) -> Table:
    # Imported here, so that a plan that names no file does not wait for pandas.
    from hmpipe.datasets import arrays, spikes, text

    kind, columns = path.suffix.lower(), settings.spike_times
    for key in settings.model_dump(exclude_defaults=True, include=UNUSED.get(kind, {"variable"})):
        raise ConfigError(f"is not a kind of file that '{key}' applies to; remove that")
    if kind != ".nwb" and path.stat().st_size > MAX_BYTES:
        raise ConfigError(f"is over the limit of {MAX_BYTES // 10**6} MB; use a part of it")
    if settings.window_ms is None:
        if kind == ".nwb":
            raise ConfigError("holds spike times; set the 'window_ms' to count them in")
        if kind in ARRAYS:
            return from_matrix(arrays.read_matrix(path, settings.variable), settings)
        return text.read_text(path, settings)
    if kind == ".nwb":
        found = spikes.spikes_in_nwb(path)
    elif columns is None:
        raise ConfigError("has 'window_ms', and needs 'spike_times: {unit: NAME, time_s: NAME}'")
    elif kind in ARRAYS:
        matrix = arrays.read_matrix(path, settings.variable)
        found = spikes.spikes_in_matrix(matrix, columns, settings)
    else:
        found = spikes.spikes_in_text(path, columns, settings)
    return spikes.counted(found, settings.window_ms, settings)


def _stated_ends(settings: FileSettings) -> tuple[float, float] | None:
    if settings.rescale == "none":
        return 0, MAX_HZ
    return settings.rescale if isinstance(settings.rescale, tuple) else None


def _require_in_range(table: Table, settings: FileSettings) -> None:
    values, ends = table.values, _stated_ends(settings)
    low, high = ends or (-LARGEST, LARGEST)
    lowest, highest = (end.reduce(values, None) for end in (np.fmin, np.fmax))
    if lowest < low or highest > high or np.isinf([lowest, highest]).any():
        outside = f"is outside [{low:g}, {high:g}]. Set 'rescale' to each, or to a wider range"
        is_outside = (values < low) | (values > high) | np.isinf(values)
        require(table, ~is_outside, outside if ends else "is no count or rate; mend it")


def _whole_rows(table: Table, settings: FileSettings) -> np.ndarray:
    rows = len(table.values)
    if not np.isnan(table.values.max()):
        return np.ones(rows, bool)
    if settings.missing == "error":
        remedy = "is missing. Set 'missing: drop' to leave out such rows, or 'exclude' the column"
        require(table, ~np.isnan(table.values), remedy)
    is_whole = ~np.isnan(table.values).any(1)
    table.notes.append(f"{rows - is_whole.sum():,} of {rows:,} rows left out, for missing values")
    return is_whole


def _samples(table: Table, settings: FileSettings) -> np.ndarray:
    """The rows to use, once every row is known to be sound."""
    if len(table.values) < MIN_ROWS:
        raise ConfigError(f"has {len(table.values)} rows, and needs at least {MIN_ROWS}")
    _require_in_range(table, settings)
    is_kept = _whole_rows(table, settings)
    if settings.window_ms is None:
        refuse_totals(table)
    whole, most = np.count_nonzero(is_kept), min(MOST_ROWS, MOST_NUMBERS // len(table.names))
    if whole < MIN_ROWS:
        raise ConfigError(f"has {whole} rows with no missing value, and needs at least {MIN_ROWS}")
    if whole > most:  # At random, since a fixed stride could fall in step with trials.
        lots = np.random.default_rng(0).integers(2**16, size=len(is_kept), dtype=np.uint16)
        is_kept &= lots < 2**16 * most // whole
        table.notes.append(f"{is_kept.sum():,} of {whole:,} rows used, drawn from the whole file")
    return table.values[is_kept].astype(np.float32, copy=False) + 0  # −0 and 0 are one number.


def _scale(
    training: np.ndarray, names: list[str], settings: FileSettings
) -> tuple[Scale, list[str]]:
    """With what the plan says of it."""
    lows, highs = training.min(0), training.max(0)
    ends = _stated_ends(settings)
    if settings.rescale == "auto":
        ends = float(lows.min()), float(highs.max())
    silent = [name for name, low, high in zip(names, lows, highs, strict=True) if low == high]
    if len(names) - len(silent) < min(2, len(names)) and not _stated_ends(settings):
        raise ConfigError(f"needs two neurons that vary, and has one value in {listing(silent)}")
    scale = fit_scale(training, ends)
    if ends:
        notes = [f"{ends[0]:g} to {ends[1]:g} mapped to 0–60 Hz, in every neuron"]
    else:
        notes = [f"each neuron mapped to a mean of {MEAN_HZ:g} Hz and an SD of up to {SD_HZ:g} Hz"]
        margin = scale.per_hz * 1e-3
        low, high = scale.origin - margin, scale.origin + scale.per_hz * MAX_HZ + margin
        if clipped := np.count_nonzero((training < low) | (training > high)):
            notes.append(f"{clipped:,} outlying values clipped to 0–60 Hz, for training only")
    if silent:
        notes.append(f"silent, and left out of the scores: {listing(silent)}")
    return scale, notes


@functools.lru_cache(maxsize=16)
def _read(path: Path, settings: FileSettings, is_prior: bool, version: object) -> Recording:
    table = _table(path, settings)
    names, notes = table.names, table.notes
    require_few_enough(len(names))
    if len(names) < (1 if is_prior else 2):
        raise ConfigError(
            f"has {'one column, ' + listing(names) if names else 'no column'}, and needs at least"
            " two neurons; check 'columns' and 'delimiter'"
        )
    rows, values = len(table.values), _samples(table, settings)
    del table
    if settings.window_ms is None and not settings.columns:
        refuse_times_and_labels(Table(values, names))
    is_held = np.zeros(len(values), bool)
    if not is_prior:
        blocks = held_out_blocks(len(values), settings.held_out)
        is_held[np.r_[*blocks]] = True
        where = f"{len(blocks)} blocks" if len(blocks) > 1 else "one block"
        notes.append(
            f"{(~is_held).sum():,} rows to train on, and {is_held.sum():,} held out in {where}"
        )
    training, means = values[~is_held], values.mean(0, dtype=float)
    scale, on_scale = _scale(training, names, settings)
    summary = (
        f"{rows:,} rows of {len(names)} neurons: {listing(names, 4)}",
        f"values from {values.min():.4g} to {values.max():.4g},"
        f" and the neurons' means from {means.min():.3g} to {means.max():.3g}",
    )
    return Recording(training, values[is_held], scale, tuple(names), (*summary, *notes, *on_scale))


def read_recording(path: Path, settings: FileSettings, is_prior: bool = False) -> Recording:
    """A dataset's rows are split for scoring. A prior's are all used, and are rates by default."""
    if settings.rescale is None:
        settings = settings.model_copy(update={"rescale": "none" if is_prior else "each"})
    try:
        status = path.stat()
        with np.errstate(over="ignore", invalid="ignore"):  # Such values get an error of their own.
            return _read(path, settings, is_prior, (status.st_size, status.st_mtime_ns))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror or error}") from None
    except (ValueError, EOFError, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        raise ConfigError(f"{path}: {error}") from None
