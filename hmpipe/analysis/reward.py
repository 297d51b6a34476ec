"""Thresholds and earnings in the choice between unequal rewards. The choice is x0 ≥ x1."""

import functools

import numpy as np
import pandas as pd
import xarray as xr

from hmpipe.analysis import metrics
from hmpipe.analysis.decoding import line_panel, pool_size
from hmpipe.analysis.tables import grid, joined, per_run, pooled, rows, summarised, untrained_scores
from hmpipe.config.data import MAX_HZ, Mixture
from hmpipe.datasets.bins import mixture_probabilities
from hmpipe.store.results import Results, Stored

SHOWN_RATIO = 4
NOISELESS_REWARD = 0.5
CHOICE_BINS = 20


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
            for row in pooled(data.hidden_hz.values, pool_size(results, stored))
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


def _example(results: Results, table: pd.DataFrame, rule: str) -> list[pd.DataFrame]:
    """The network with the median size of threshold at equal rewards."""
    ranked = table[table.ratio == 1].sort_values("threshold", key=abs)
    chosen = ranked.iloc[int(ranked.usable.sum()) // 2]
    data = next(iter(results.where(rule=rule, ratio=1))).load().sel(seed=chosen.seed)
    trials = pd.DataFrame({"x": data.position.values, "y": _choices(data.hidden_hz.values)})
    binned, line = trials.groupby((trials.x + 1) * CHOICE_BINS // 2).mean(), np.linspace(-1, 1, 101)
    return [
        rows(f"C {rule}", "choices", binned.x.to_numpy(), binned.y.to_numpy(), seed=chosen.seed),
        rows(
            f"C {rule}",
            "logistic fit",
            line,
            metrics.logistic(line, chosen.threshold, chosen.noise),
        ),
    ]


def reward(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    shown = min(
        reversed(list(results.where(role="reward"))),
        key=lambda stored: abs(_ratio(stored) - SHOWN_RATIO),
    )
    prior, centres = shown.task.prior, (np.arange(40) + 0.5) * MAX_HZ / 40 * shown.task.prior_scale
    assert isinstance(prior, Mixture)
    name = f"{shown.labels['rule']}, r1/r2 = {shown.labels['ratio']:g}"
    frames = [line_panel("A"), grid("B", name, centres, centres, mixture_probabilities(prior, 40))]
    panels: list[tuple[str, dict[str, str]]] = [
        ("D", {"threshold": "model", "optimal_threshold": "optimum", "pooled_threshold": "pooled"}),
        ("E", {"reward": "model", "best_reward": "optimum", "least_reward": "lower bound"}),
    ]
    for rule, own in table.groupby("rule", sort=False):
        frames += _example(results, own, str(rule))
        for letter, names in panels:
            long = own[["ratio", *names]].rename(columns=names).melt("ratio").dropna()
            frames.append(
                summarised(
                    long,
                    f"{letter} {rule}",
                    "variable",
                    "ratio",
                    "value",
                    "SD" if letter == "D" else "SEM",
                )
            )
        failed = (~own.usable).groupby(own.ratio).agg(["sum", "count"])
        frames.append(
            rows(
                f"D {rule}",
                "failed fits",
                failed.index,
                failed["sum"].to_numpy(),
                n=failed["count"].to_numpy(),
            )
        )
    return joined(frames)
