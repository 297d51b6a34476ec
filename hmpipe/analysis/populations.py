"""Measures and baselines for any number of neurons, on plain arrays [sample, neuron]."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from hmpipe.datasets.bins import bin_index

MOST_PAIRS = 496  # all those of 32 neurons


class Moments(NamedTuple):
    means: np.ndarray
    sds: np.ndarray
    correlations: np.ndarray  # 0 for a neuron that does not vary

    @classmethod
    def of(cls, samples: np.ndarray) -> Self:
        covariance = np.atleast_2d(np.cov(samples, rowvar=False, ddof=0))
        sds = np.sqrt(covariance.diagonal()) * (np.ptp(samples, axis=0) > 0)
        divisors = np.where(sds > 0, sds, np.inf)
        return cls(samples.mean(0, dtype=float), sds, covariance / np.outer(divisors, divisors))

    @property
    def pairs(self) -> np.ndarray:
        """The correlation of each."""
        return self.correlations[np.triu_indices(len(self.sds), 1)]


def correlation_explained(model: Moments, data: Moments) -> float:
    """1 for the data's own correlations, and 0 for independent neurons."""
    total = (data.pairs**2).sum()
    return 1 - ((model.pairs - data.pairs) ** 2).sum() / total if total else np.nan


def some_pairs(neurons: np.ndarray) -> np.ndarray:
    """[pair, 2]: all, or always the same random few."""
    pairs = neurons[np.transpose(np.triu_indices(len(neurons), 1))]
    return np.random.default_rng(0).permutation(pairs)[:MOST_PAIRS]


def pair_histograms(samples_hz: np.ndarray, pairs: np.ndarray, bins: int) -> Iterator[np.ndarray]:
    index = np.ascontiguousarray(bin_index(samples_hz, bins).T)
    for first, second in pairs:
        counts = np.bincount(index[first] * bins + index[second], minlength=bins**2)
        yield counts.reshape(bins, bins) / len(samples_hz)


def shuffled(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each neuron keeps its own distribution, and loses all relation to the others."""
    return rng.permuted(samples, axis=0)


def factor_samples(
    samples: np.ndarray, factors: int, rng: np.random.Generator, count: int
) -> np.ndarray:
    """Draws from factor analysis of these samples."""
    from sklearn.decomposition import FactorAnalysis  # slow to import, and needed only here

    moments, neurons = Moments.of(samples), samples.shape[1]
    # The fit sees only the correlations, so a few rows that have the same ones stand in for all.
    variances, axes = np.linalg.eigh(moments.correlations)
    half = (axes * np.sqrt(neurons * variances.clip(0))).T
    with warnings.catch_warnings(action="ignore"):  # A private variance may tend to 0 for ever.
        fit = FactorAnalysis(min(factors, neurons), tol=1e-4, max_iter=300, svd_method="lapack")
        fit.fit(np.vstack([half, -half]))
    shared = rng.standard_normal((count, len(fit.components_))) @ fit.components_
    private = np.sqrt(fit.noise_variance_) * rng.standard_normal((count, neurons))
    return moments.means + moments.sds * (shared + private)
