"""A file's rows, split for scoring, and the mapping between their units and the circuit's rates."""

import functools
import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from hmpipe.config.data import MAX_HZ

# All assumed.
MEAN_HZ, SD_HZ = MAX_HZ / 2, 8.0  # of a mapped neuron
TAIL = 0.001  # the share of a neuron's values, at either end, that may be clipped
MOST_BLOCKS, LEAST_BLOCK_ROWS = 10, 20  # of held-out rows
FINEST_STEP_HZ = 0.1  # A finer lattice is only the rounding of the file's numbers.


@dataclass(frozen=True, eq=False)
class Scale:
    """A value is ``origin + per_hz × rate``. Counts also lie on ``lowest + step × n``.

    Each array has an entry for each neuron. ``per_hz`` is 0 for a silent one, and ``step`` for one
    that is on no lattice.
    """

    origin: np.ndarray
    per_hz: np.ndarray
    lowest: np.ndarray
    step: np.ndarray

    @classmethod
    def of_rates(cls, neurons: int) -> Self:
        return cls(np.zeros(neurons), np.ones(neurons), np.zeros(neurons), np.zeros(neurons))

    @property
    def label(self) -> str:
        """Of an axis. A file does not say what its numbers are."""
        if not self.origin.any() and (self.per_hz == 1).all():
            return "Hz"
        is_whole = (self.lowest >= 0) & (self.lowest % 1 == 0) & (self.step % 1 == 0)
        return "counts" if is_whole.all() and (self.step == 1).any() else "file's units"

    def to_values(self, rates_hz: np.ndarray) -> np.ndarray:
        return self.origin + self.per_hz * rates_hz

    def to_hz(self, values: np.ndarray) -> np.ndarray:
        varies = self.per_hz > 0
        return np.where(varies, (values - self.origin) / np.where(varies, self.per_hz, 1), MEAN_HZ)

    def rounded(self, rates_hz: np.ndarray) -> np.ndarray:
        """To the rates of the nearest counts, since a histogram would punish all that lies between."""
        if not self.step.any():
            return rates_hz
        counts = (self.to_values(rates_hz) - self.lowest) / np.where(self.step, self.step, 1)
        nearest_hz = self.to_hz(self.lowest + self.step * counts.round().clip(0))
        return np.where(self.step, nearest_hz, rates_hz)


@dataclass(frozen=True, eq=False)
class Recording:
    """Rows are [sample, neuron], in the file's own units."""

    training: np.ndarray
    held_out: np.ndarray
    scale: Scale
    names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # on how it was read

    @property
    def units(self) -> int:
        return self.training.shape[1]

    @property
    def training_hz(self) -> np.ndarray:
        """All that a network ever sees of it."""
        return self.scale.to_hz(self.training).clip(0, MAX_HZ).astype(np.float32)

    @functools.cached_property
    def digest(self) -> str:
        """Of the numbers, so that saving the file another way costs no simulation."""
        found = hashlib.sha256()
        for part in (self.training, self.held_out, *vars(self.scale).values()):
            found.update(repr(part.shape).encode())
            found.update(np.ascontiguousarray(part).data)
        return found.hexdigest()[:20]


def held_out_blocks(rows: int, share: float) -> list[slice]:
    """Neighbours in time are alike, so rows are held out in a few blocks, evenly spread."""
    held = min(max(round(share * rows), 2), rows - 2)
    count = min(max(held // LEAST_BLOCK_ROWS, 1), MOST_BLOCKS)
    ends = [held * k // count for k in range(count + 1)]
    trained_before = [(rows - held) * (2 * k + 1) // (2 * count) for k in range(count)]
    return [slice(gap + ends[k], gap + ends[k + 1]) for k, gap in enumerate(trained_before)]


def _own_line(column: np.ndarray) -> tuple[float, float]:
    """A long tail narrows the neuron, so that it still fits. Outliers beyond it count for nothing."""
    low, high = (
        np.quantile(column, TAIL, method="higher"),
        np.quantile(column, 1 - TAIL, method="lower"),
    )
    bulk = (column.clip(low, high) if low < high else column).astype(float)
    if np.ptp(bulk) == 0:
        return bulk[0], 0
    mean = bulk.mean()
    per_hz = max(bulk.std() / SD_HZ, np.abs(bulk - mean).max() / MEAN_HZ)
    return mean - MEAN_HZ * per_hz, per_hz


def _lattice_step(column: np.ndarray, per_hz: float) -> float:
    levels = np.unique(column).astype(float)
    gaps = np.diff(levels)
    if not len(gaps) or gaps.min() < FINEST_STEP_HZ * per_hz:
        return 0
    multiples = gaps / gaps.min()
    is_lattice = np.allclose(multiples, multiples.round(), rtol=0.02, atol=0)
    return np.ptp(levels) / multiples.round().sum() if is_lattice else 0


def fit_scale(training: np.ndarray, ends: tuple[float, float] | None) -> Scale:
    """``ends`` become 0 and 60 Hz in every neuron. Without them, each has a line of its own."""
    lines = []
    for column in map(np.ascontiguousarray, training.T):
        origin, per_hz = (ends[0], (ends[1] - ends[0]) / MAX_HZ) if ends else _own_line(column)
        lines.append((origin, per_hz, column.min(), _lattice_step(column, per_hz)))
    return Scale(*np.array(lines, float).T)
