"""The measures, on plain arrays."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_expit, rel_entr

from hmpipe.config.data import Line

LARGEST_NOISE = 1.0
SMALLEST_NOISE = 1e-3


def jensen_shannon(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """The divergence in bits, from 0 to 1, over the last two axes."""
    middle = (p + q) / 2
    return (rel_entr(p, middle) + rel_entr(q, middle)).sum((-2, -1)) / (2 * np.log(2))


def slope(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of the least-squares line along y's last axis. NaN where x does not vary."""
    centred = x - np.mean(x)
    return y @ centred / (centred @ centred) if np.ptp(x) else np.full(y.shape[:-1], np.nan)


def rate_formula(pre_hz: np.ndarray, post_hz: np.ndarray, theta_hz: float) -> np.ndarray:
    """dw/dt over η, for independent Poisson trains."""
    return pre_hz[:, None] * post_hz * (post_hz - theta_hz)


def nullcline(post_hz: np.ndarray, drift: np.ndarray) -> np.ndarray:
    """The postsynaptic rate at which dw/dt is 0. dw/dt over that rate is a line in it."""
    line = drift / post_hz
    return post_hz.mean() - line.mean(-1) / slope(post_hz, line)


def decoded(hidden_hz: np.ndarray, line: Line) -> np.ndarray:
    """Hidden rates, along the last axis, projected onto the prior's line."""
    return (hidden_hz.mean(-1) - line.centre_hz) / line.half_range_hz


def rmse(estimates: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return np.sqrt(((estimates - positions) ** 2).mean(-1))


def logistic(positions: np.ndarray, threshold: float, noise: float) -> np.ndarray:
    return expit((positions - threshold) / noise)


def fit_logistic(positions: np.ndarray, choices: np.ndarray) -> tuple[float, float]:
    """Threshold μ and noise s by maximum likelihood, or two NaN where the fit is not usable.

    It is usable if choices rise with position, μ lies within [−1, 1], and s is below 1.
    """
    signs = np.where(choices, 1.0, -1.0)
    design = signs[:, None] * np.column_stack([np.ones_like(positions), positions])

    def surprise(beta: np.ndarray) -> tuple[float, np.ndarray]:
        return -log_expit(design @ beta).sum(), -expit(-design @ beta) @ design

    # Choices that position separates perfectly have no finite maximum.
    bounds = [(-1 / SMALLEST_NOISE, 1 / SMALLEST_NOISE)] * 2
    offset, gain = minimize(surprise, [0, 0], jac=True, bounds=bounds, tol=1e-14).x
    if np.ptp(signs) == 0 or gain <= 1 / LARGEST_NOISE or abs(offset) > gain:
        return np.nan, np.nan
    return -offset / gain, 1 / gain


def rewards(ratio: float) -> tuple[float, float]:
    """r1 for a right "C > 0", and r2 for a right "C < 0"."""
    return ratio / (1 + ratio), 1 / (1 + ratio)


def earned(positions: np.ndarray, choices: np.ndarray, ratio: float) -> np.ndarray:
    r1, r2 = rewards(ratio)
    return (r1 * (choices & (positions > 0)) + r2 * (~choices & (positions < 0))).mean(-1)


def expected_reward(threshold: float, noise: float, ratio: float) -> float:
    """Of a logistic chooser, with C uniform on [−1, 1]."""
    r1, r2 = rewards(ratio)
    above = np.logaddexp(0, (1 - threshold) / noise) - np.logaddexp(0, -threshold / noise)
    below = np.logaddexp(0, (threshold + 1) / noise) - np.logaddexp(0, threshold / noise)
    return float(noise * (r1 * above + r2 * below) / 2)


def optimal_threshold(noise: float, ratio: float) -> float:
    if np.isnan(noise):
        return np.nan
    best = minimize_scalar(
        lambda mu: -expected_reward(mu, noise, ratio), bounds=(-1, 1), options={"xatol": 1e-8}
    )
    return float(best.x)


def least_reward(ratio: float) -> float:
    """Of always choosing the better-paid side."""
    return max(rewards(ratio)) / 2
