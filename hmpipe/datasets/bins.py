"""Probabilities over a square grid of rates."""

import functools

import numpy as np
from scipy.special import ndtr

from hmpipe.config.data import MAX_HZ, Mixture

NODES = 32  # of the quadrature, in each bin


def histogram(samples_hz: np.ndarray, bins: int, top_hz: float = MAX_HZ) -> np.ndarray:
    """[..., sample, unit] → [..., bin, bin], for the first two units. Strays go to the edge bins."""
    index = np.clip(np.floor(samples_hz[..., :2] * (bins / top_hz)), 0, bins - 1).astype(int)
    flat = (index[..., 0] * bins + index[..., 1]).reshape(-1, samples_hz.shape[-2])
    counts = np.array([np.bincount(row, minlength=bins**2) for row in flat])
    return counts.reshape(*samples_hz.shape[:-2], bins, bins) / samples_hz.shape[-2]


@functools.cache
def _masses(mixture: Mixture, bins: int) -> np.ndarray:
    """Exact along the second rate, and by Gauss-Legendre quadrature along the first."""
    edges = np.linspace(0, MAX_HZ, bins + 1)
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    total = np.zeros((bins, bins))
    for component in mixture.mixture:
        (m0, m1), (s0, s1), rho = component.mean_hz, component.sd_hz, component.correlation
        ends = np.clip((edges - m0) / s0, -8, 8)  # so that a narrow component is still resolved
        half = np.diff(ends)[:, None] / 2
        z = ends[:-1, None] + half * (nodes + 1)
        second = ndtr((edges - (m1 + rho * s1 * z)[..., None]) / (s1 * np.sqrt(1 - rho**2)))
        mass = half * weights * np.exp(-(z**2) / 2)
        total += component.weight * np.einsum("an,anb->ab", mass, np.diff(second))
    return total / np.sqrt(2 * np.pi) / sum(component.weight for component in mixture.mixture)


def mass_in_range(mixture: Mixture) -> float:
    return float(_masses(mixture, 1).sum())


def mixture_probabilities(mixture: Mixture, bins: int) -> np.ndarray:
    masses = _masses(mixture, bins)
    return masses / masses.sum()
