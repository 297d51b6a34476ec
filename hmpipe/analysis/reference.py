"""What samples are scored against, and the baselines that stand beside their scores.

All of it is in the circuit's Hz. Each neuron's mapping is a straight line, so the scores are those
of the data's own units.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmpipe.analysis.metrics import jensen_shannon
from hmpipe.analysis.populations import (
    Moments,
    correlation_explained,
    factor_samples,
    pair_histograms,
    shuffled,
    some_pairs,
)
from hmpipe.config.data import Distribution, Mixture, Recorded
from hmpipe.datasets.bins import mixture_probabilities
from hmpipe.datasets.recording import Scale
from hmpipe.datasets.sampling import sampler
from hmpipe.store.folder import Store
from hmpipe.store.recordings import read_rows, stored_recording

ROWS = 50_000  # that stand for a distribution
DRAWS = 5  # over which a baseline's divergence is averaged


class Scores(NamedTuple):
    js: float
    correlation_explained: float = np.nan
    correlation_error: float = np.nan  # root mean square
    mean_error: float = np.nan  # in the data's SDs
    sd_error: float = np.nan
    sd_ratio: float = np.nan


def subsets(rows: np.ndarray, samples: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [rng.choice(rows, samples, replace=len(rows) < samples) for _ in range(DRAWS)]


@dataclass(frozen=True, eq=False)
class Reference:
    training_hz: np.ndarray
    held_out_hz: np.ndarray
    scale: Scale
    bins: int
    mixture: Mixture | None = None  # of which those rows are draws

    @property
    def units(self) -> int:
        return self.training_hz.shape[1]

    @functools.cached_property
    def scored(self) -> np.ndarray:
        """The neurons that vary in both sets of rows."""
        spreads = np.ptp(self.training_hz, axis=0), np.ptp(self.held_out_hz, axis=0)
        return np.flatnonzero(np.minimum(*spreads))

    @functools.cached_property
    def moments(self) -> Moments:
        found = Moments.of(self.held_out_hz[:, self.scored])
        if self.mixture and self.mixture.is_uncorrelated:  # Its draws have some by chance.
            return found._replace(correlations=np.eye(self.units))
        return found

    @functools.cached_property
    def _pairs(self) -> np.ndarray:
        return some_pairs(self.scored if len(self.scored) > 1 else np.arange(self.units))

    @functools.cached_property
    def probabilities(self) -> list[np.ndarray]:
        """[bin, bin] for each pair."""
        if self.mixture and self.units == 2:
            return [mixture_probabilities(self.mixture, self.bins)]
        return list(pair_histograms(self.scale.rounded(self.held_out_hz), self._pairs, self.bins))

    def divergence(self, samples_hz: np.ndarray) -> float:
        rounded_hz = self.scale.rounded(samples_hz[:, : self.units])
        found = pair_histograms(rounded_hz, self._pairs, self.bins)
        return float(np.mean(list(map(jensen_shannon, found, self.probabilities))))

    def _with_moments(self, js: float, samples_hz: np.ndarray) -> Scores:
        if len(self.scored) < 2:
            return Scores(js)
        model, data = Moments.of(samples_hz[:, self.scored]), self.moments
        return Scores(
            js,
            correlation_explained(model, data),
            correlation_error=np.sqrt(np.mean((model.pairs - data.pairs) ** 2)),
            mean_error=np.mean(np.abs(model.means - data.means) / data.sds),
            sd_error=np.mean(np.abs(model.sds / data.sds - 1)),
            sd_ratio=np.mean(model.sds / data.sds),
        )

    def score(self, samples_hz: np.ndarray) -> Scores:
        return self._with_moments(self.divergence(samples_hz), samples_hz)

    def baseline(self, rows_hz: np.ndarray, samples: int) -> Scores:
        """A divergence depends on the number of samples, so it gets as many as a network gives."""
        js = np.mean(list(map(self.divergence, subsets(rows_hz, samples))))
        return self._with_moments(float(js), rows_hz)

    def gain(self, scores: Scores, over: Scores) -> float:
        """By the divergence for a pair. For more, that sees too little of the correlations."""
        if self.units == 2:
            return 1 - scores.js / over.js if over.js else -scores.js
        return scores.correlation_explained - over.correlation_explained


def draws(store: Store, distribution: Distribution, count: int, units: int) -> np.ndarray:
    digests = [distribution.digest] if isinstance(distribution, Recorded) else []
    rows = {digest: read_rows(store, digest) for digest in digests}
    return sampler(distribution, np.random.default_rng(0), rows, units)(count)


def of_draws(store: Store, distribution: Distribution, units: int, bins: int) -> Reference:
    """Of a distribution as a layer of this size gets it."""
    training_hz, held_out_hz = np.split(draws(store, distribution, 2 * ROWS, units), 2)
    is_exact = isinstance(distribution, Mixture) and distribution.units == units
    mixture = distribution if isinstance(distribution, Mixture) and is_exact else None
    return Reference(training_hz, held_out_hz, Scale.of_rates(units), bins, mixture)


@functools.lru_cache(maxsize=12)
def of_dataset(store: Store, data: Distribution, bins: int) -> Reference:
    if isinstance(data, Mixture):
        return of_draws(store, data, data.units, bins)
    assert isinstance(data, Recorded)
    recording = stored_recording(store, data.digest)
    training, scale = recording.training, recording.scale
    if len(training) > ROWS:
        training = np.random.default_rng(0).choice(training, ROWS, replace=False)
    training_hz, held_out_hz = (np.float32(scale.to_hz(x)) for x in (training, recording.held_out))
    return Reference(np.asarray(training_hz), np.asarray(held_out_hz), scale, bins)


@functools.cache
def baselines(
    store: Store, data: Distribution, bins: int, factors: int, samples: int
) -> dict[str, Scores]:
    """Each is made from the training rows alone, as a network is."""
    reference, rng = of_dataset(store, data, bins), np.random.default_rng(0)
    rows_hz = {
        "floor": reference.training_hz,
        "shuffled": shuffled(reference.training_hz, rng, ROWS),
        "factor": factor_samples(reference.training_hz, factors, rng, ROWS),
    }
    return {name: reference.baseline(rows, samples) for name, rows in rows_hz.items()}
