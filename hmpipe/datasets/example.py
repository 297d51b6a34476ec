"""A made-up recording to try things on. No animal is behind it."""

import numpy as np

NEURONS, WINDOWS, WINDOW_S = 12, 2000, 0.5


def example_csv() -> str:
    """Poisson counts. All neurons share a gain, and a second signal sets one half against the other."""
    rng = np.random.default_rng(0)
    loadings = np.array([np.full(NEURONS, 0.3), np.repeat([0.3, -0.3], NEURONS // 2)])
    signals = rng.standard_normal((WINDOWS, 2))
    rates_hz = rng.uniform(6, 30, NEURONS) * np.exp(signals @ loadings)
    lines = [",".join(["time_s", *(f"n{k + 1}" for k in range(NEURONS))])]
    for window, counts in enumerate(rng.poisson(rates_hz * WINDOW_S)):
        lines.append(",".join(map(str, [window * WINDOW_S, *counts])))
    return "\n".join(lines) + "\n"
