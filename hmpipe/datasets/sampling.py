"""Draw rates from a dataset or a prior."""

from collections.abc import Callable, Mapping

import numpy as np

from hmpipe.config.data import MAX_HZ, Distribution, Line, Mixture

Rows = Mapping[str, np.ndarray]  # the training rows of recorded data in Hz, by digest
Draw = Callable[[int], np.ndarray]  # a number of samples → rates in Hz, a row for each


def on_line(line: Line, positions: np.ndarray, units: int) -> np.ndarray:
    return np.repeat((line.centre_hz + line.half_range_hz * positions)[:, None], units, axis=1)


def _correlated(normals: np.ndarray, correlations: np.ndarray) -> np.ndarray:
    """[unit, sample]. A pair is written out, so that no linear algebra library shapes its runs."""
    if len(normals) != 2:
        return np.linalg.cholesky(correlations) @ normals
    (a, b), rho = normals, correlations[0, 1]
    return np.array([a, rho * a + np.sqrt(1 - rho**2) * b])


def within_range(mixture: Mixture, rng: np.random.Generator, tries: int) -> np.ndarray:
    """Those of so many draws from the Gaussians whose rates all lie within 0–60 Hz."""
    weights = np.cumsum([c.weight for c in mixture.mixture])
    chosen = np.searchsorted(weights, rng.random(tries) * weights[-1]) if len(weights) > 1 else 0
    rates_hz = rng.standard_normal((mixture.units, tries))
    for k, component in enumerate(mixture.mixture):
        own = np.flatnonzero(chosen == k) if len(weights) > 1 else slice(None)
        mean_hz, sd_hz = np.array([component.mean_hz, component.sd_hz])[..., None]
        rates_hz[:, own] = mean_hz + sd_hz * _correlated(rates_hz[:, own], component.correlations)
    return rates_hz.T[((rates_hz >= 0) & (rates_hz <= MAX_HZ)).all(0)]


def _from_mixture(mixture: Mixture, rng: np.random.Generator, count: int) -> np.ndarray:
    kept = np.empty((0, mixture.units))
    while len(kept) < count:
        kept = np.concatenate([kept, within_range(mixture, rng, count - len(kept) + 64)])
    return kept[:count]


def sampler(
    distribution: Distribution,
    rng: np.random.Generator,
    rows: Rows,
    units: int = 2,
    scale: float = 1.0,
) -> Draw:
    """A layer that is larger than the distribution is filled with independent draws of it."""

    def draw(count: int) -> np.ndarray:
        if isinstance(distribution, Line):
            return scale * on_line(distribution, rng.uniform(-1, 1, count), units)
        if isinstance(distribution, Mixture):
            copies = -(-units // distribution.units)
            drawn = _from_mixture(distribution, rng, count * copies)
        else:
            copies = -(-units // rows[distribution.digest].shape[1])
            drawn = rng.choice(rows[distribution.digest], count * copies)
        return scale * drawn.reshape(count, copies * drawn.shape[1])[:, :units]

    return draw
