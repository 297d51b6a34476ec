"""The one test behind every verdict: where a 95% interval lies against a range fixed in advance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from hmpipe.analysis.tables import half_width

# From the best to the worst.
REPRODUCED, UNDECIDED, NOT_RUN, NOT_REPRODUCED = VERDICTS = (
    "reproduced",
    "undecided",
    "not run",
    "not reproduced",
)


@dataclass(frozen=True)
class Estimate:
    measured: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan
    n: int = 0
    interval: str = ""

    def verdict(self, low: float, high: float) -> str:
        if not self.n:
            return NOT_RUN
        if low < self.ci_low and self.ci_high < high:
            return REPRODUCED
        return NOT_REPRODUCED if self.ci_high < low or self.ci_low > high else UNDECIDED

    def test(self, low: float, high: float) -> str:
        if not self.interval:
            return "no valid interval" if self.n else NOT_RUN
        if np.isinf(high):
            return f"95% {self.interval} above {low:.3g}"
        if np.isinf(low):
            return f"95% {self.interval} below {high:.3g}"
        return f"95% {self.interval} within {low:.3g} to {high:.3g}"


def mean_of(values: pd.Series) -> Estimate:
    """Over seeds. A difference of two series is paired by seed."""
    values = values.dropna().astype(float)
    if values.empty:
        return Estimate()
    mean, half = values.mean(), half_width(values.std(), len(values), "95% interval")
    return Estimate(mean, mean - half, mean + half, len(values), "t interval")


def share_of(hits: pd.Series, scale: float = 1) -> Estimate:
    n, k = len(hits), int(hits.sum())
    if not n:
        return Estimate()
    low = betaincinv(k, n - k + 1, 0.025) if k else 0.0
    high = betaincinv(k + 1, n - k, 0.975) if k < n else 1.0
    return Estimate(scale * k / n, scale * low, scale * high, n, "Clopper–Pearson interval")


def best_of(ranked: pd.Series) -> Estimate:
    """The first of values that are ranked best first. One sample gives no interval for its extreme."""
    return Estimate(ranked.iloc[0], n=len(ranked)) if len(ranked) else Estimate()
