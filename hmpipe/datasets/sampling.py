"""Draw rates from a dataset or a prior."""

from collections.abc import Callable, Mapping

import numpy as np

from hmpipe.config.data import MAX_HZ, Distribution, Line, Mixture

Rows = Mapping[str, np.ndarray]  # the training rows of recorded data, by digest
Draw = Callable[[int], np.ndarray]  # a number of samples → rates in Hz, a row for each


def on_line(line: Line, positions: np.ndarray, units: int) -> np.ndarray:
    return np.repeat((line.centre_hz + line.half_range_hz * positions)[:, None], units, axis=1)


def _from_mixture(mixture: Mixture, rng: np.random.Generator, count: int) -> np.ndarray:
    weights = np.cumsum([c.weight for c in mixture.mixture])
    shapes = np.array([[*c.mean_hz, *c.sd_hz, c.correlation] for c in mixture.mixture])
    kept = np.empty((0, 2))
    while len(kept) < count:
        size = count - len(kept) + 64
        chosen = np.searchsorted(weights, rng.random(size) * weights[-1]) if len(weights) > 1 else 0
        m0, m1, s0, s1, rho = shapes[chosen].T
        a, b = rng.standard_normal((2, size))
        first, second = m0 + s0 * a, m1 + s1 * (rho * a + np.sqrt(1 - rho**2) * b)
        inside = (first >= 0) & (first <= MAX_HZ) & (second >= 0) & (second <= MAX_HZ)
        kept = np.concatenate([kept, np.stack([first[inside], second[inside]], axis=1)])
    return kept[:count]


def sampler(
    distribution: Distribution,
    rng: np.random.Generator,
    rows: Rows,
    units: int = 2,
    scale: float = 1.0,
) -> Draw:
    """In a layer of more than two units, each further pair gets a draw of its own."""

    def draw(count: int) -> np.ndarray:
        if isinstance(distribution, Line):
            return scale * on_line(distribution, rng.uniform(-1, 1, count), units)
        pairs = -(-units // 2)
        if isinstance(distribution, Mixture):
            drawn = _from_mixture(distribution, rng, count * pairs)
        else:
            drawn = rng.choice(rows[distribution.digest], count * pairs)
        return scale * drawn.reshape(count, 2 * pairs)[:, :units]

    return draw
