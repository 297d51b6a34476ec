"""Thresholds and earnings in the choice between unequal rewards. The choice is x0 ≥ x1."""

import functools
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from hmpipe.analysis import metrics
from hmpipe.analysis.tables import (
    Spread,
    grid,
    joined,
    per_run,
    pooled,
    rows,
    summarised,
    untrained_scores,
)
from hmpipe.config.data import MAX_HZ, Mixture
from hmpipe.datasets.bins import mixture_probabilities
from hmpipe.experiments.decoding.tables import line_of_rates, pooled_networks
from hmpipe.store.results import Results, Stored

SHOWN_RATIO = 4
NOISELESS_REWARD = 0.5
CHOICE_BINS = 20
THRESHOLDS = {"threshold": "model", "optimal_threshold": "optimum", "pooled_threshold": "pooled"}
EARNINGS = {"reward": "model", "best_reward": "optimum", "least_reward": "lower bound"}


def _choices(hidden_hz: np.ndarray) -> np.ndarray:
    return hidden_hz[..., 0] >= hidden_hz[..., 1]


def _ratio(stored: Stored) -> float:
    return float(stored.labels["ratio"] or 0)


def _earned(data: xr.Dataset, ratio: float) -> np.ndarray:
    return metrics.earned(data.position.values, _choices(data.hidden_hz.values), ratio)


def _one_rule(results: Results) -> pd.DataFrame:
    frames = []
    for stored in results:
        data = stored.load()
        positions, choices = data.position.values, _choices(data.hidden_hz.values)
        thresholds, noises = np.array([metrics.fit_logistic(positions, row) for row in choices]).T
        together = [
            np.nan if np.isnan(row).any() else metrics.fit_logistic(positions, _choices(row))[0]
            for row in pooled(data.hidden_hz.values, pooled_networks(results, stored))
        ]
        earn = functools.partial(_earned, ratio=_ratio(stored))
        earned, untrained = earn(data), untrained_scores(stored, earn)
        columns = {
            "usable": ~np.isnan(noises),
            "threshold": thresholds,
            "noise": noises,
            "reward": earned,
            "untrained_reward": untrained,
            "gain_over_untrained": (earned - untrained) / (NOISELESS_REWARD - untrained),
        }
        frames.append(per_run(stored, data, **columns, pooled_threshold=together))
    table = joined(frames)
    noise = table.noise[table.ratio == 1].mean()
    best = {ratio: metrics.optimal_threshold(noise, ratio) for ratio in table.ratio.unique()}
    with np.errstate(invalid="ignore"):  # where no fit at equal rewards is usable
        most = {ratio: metrics.expected_reward(best[ratio], noise, ratio) for ratio in best}
    return table.assign(
        optimal_threshold=table.ratio.map(best),
        best_reward=table.ratio.map(most),
        least_reward=table.ratio.map(metrics.least_reward),
    )


def runs(results: Results) -> pd.DataFrame:
    return joined(map(_one_rule, results.where(role="reward").split(ignoring="ratio")))


class Choices(NamedTuple):
    line: pd.DataFrame
    prior: pd.DataFrame
    examples: pd.DataFrame
    thresholds: pd.DataFrame
    failed_fits: pd.DataFrame
    earnings: pd.DataFrame


def _example(stored: Stored, table: pd.DataFrame) -> pd.DataFrame:
    """The network with the median size of threshold at equal rewards."""
    own = table[(table.rule == stored.rule) & (table.ratio == 1)]
    chosen = own.sort_values("threshold", key=abs).iloc[int(own.usable.sum()) // 2]
    data = stored.load().sel(seed=chosen.seed)
    trials = pd.DataFrame({"x": data.position.values, "y": _choices(data.hidden_hz.values)})
    binned, line = trials.groupby((trials.x + 1) * CHOICE_BINS // 2).mean(), np.linspace(-1, 1, 101)
    fit = rows("logistic fit", line, metrics.logistic(line, chosen.threshold, chosen.noise))
    seen = rows("choices", binned.x.to_numpy(), binned.y.to_numpy())
    return joined([seen, fit]).assign(rule=stored.rule, seed=chosen.seed)


def _prior(trained: Results) -> pd.DataFrame:
    shown = min(reversed(list(trained)), key=lambda stored: abs(_ratio(stored) - SHOWN_RATIO))
    prior, centres = shown.task.prior, (np.arange(40) + 0.5) * MAX_HZ / 40 * shown.task.prior_scale
    assert isinstance(prior, Mixture)
    name = f"{shown.rule}, r1/r2 = {shown.labels['ratio']:g}"
    return grid(name, centres, centres, mixture_probabilities(prior, 40))


def _by_ratio(table: pd.DataFrame, curves: dict[str, str], spread: Spread) -> pd.DataFrame:
    long = table[["rule", "ratio", *curves]].rename(columns=curves).melt(["rule", "ratio"])
    return summarised(long.dropna(), "variable", "ratio", "value", spread, by=["rule"])


def choices(results: Results, table: pd.DataFrame) -> Choices:
    trained = results.where(role="reward")
    by_ratio = (~table.usable).groupby([table.rule, table.ratio], sort=False)
    failed = by_ratio.agg(["sum", "count"]).reset_index()
    return Choices(
        line=line_of_rates(),
        prior=_prior(trained),
        examples=joined(_example(stored, table) for stored in trained.where(ratio=1)),
        thresholds=_by_ratio(table, THRESHOLDS, "SD"),
        failed_fits=rows(
            "failed", failed.ratio, failed["sum"], n=failed["count"], rule=failed.rule
        ),
        earnings=_by_ratio(table, EARNINGS, "SEM"),
    )
