"""Measures and baselines for any number of neurons, on plain arrays [sample, neuron]."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from hmpipe.datasets.bins import bin_index

MOST_PAIRS = 496  # all those of 32 neurons
FACTOR_STEPS, FACTOR_TOLERANCE, LEAST_PRIVATE = 500, 1e-4, 1e-4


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


def shuffled(samples: np.ndarray, rng: np.random.Generator, least: int) -> np.ndarray:
    """Each neuron keeps its own distribution, and loses all relation to the others.

    Few rows are repeated first, so that little correlation is left by chance.
    """
    return rng.permuted(np.tile(samples, (-(-least // len(samples)), 1)), axis=0)


def factor_analysis(correlations: np.ndarray, factors: int) -> tuple[np.ndarray, np.ndarray]:
    """Loadings [neuron, factor] and private variances, by maximum likelihood.

    Each step finds the best loadings for the present variances, and then the variances that are left.
    scikit-learn's fit stops early when there are more factors than the data need, as for any pair.
    """
    private = np.ones(len(correlations))
    for _ in range(FACTOR_STEPS):
        sds = np.sqrt(private)
        variances, axes = np.linalg.eigh(correlations / np.outer(sds, sds))
        loadings = (sds[:, None] * axes * np.sqrt((variances - 1).clip(0)))[:, -factors:]
        before, private = private, (1 - (loadings**2).sum(1)).clip(LEAST_PRIVATE)
        if np.abs(private - before).max() < FACTOR_TOLERANCE:
            break
    return loadings, private


def factor_samples(
    samples: np.ndarray, factors: int, rng: np.random.Generator, count: int
) -> np.ndarray:
    """Draws from the factor analysis of these samples."""
    moments = Moments.of(samples)
    loadings, private = factor_analysis(moments.correlations, factors)
    shared = rng.standard_normal((count, loadings.shape[1])) @ loadings.T
    own = np.sqrt(private) * rng.standard_normal(shared.shape)
    return moments.means + moments.sds * (shared + own)
