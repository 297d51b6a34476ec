"""Each rule's dw/dt against the rate formula, and how correlation moves its nullcline."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hmpipe.analysis.metrics import nullcline, rate_formula
from hmpipe.analysis.tables import grid, joined, over_seeds, per_run, rows
from hmpipe.experiments.kernels import KernelsRun
from hmpipe.store.results import Results, Stored


def _formula(stored: Stored) -> np.ndarray:
    protocol = stored.task.protocol.as_a(KernelsRun)
    return rate_formula(np.array(protocol.pre_hz), np.array(protocol.post_hz), protocol.theta_hz)


def _one(stored: Stored) -> pd.DataFrame:
    data = stored.load()
    formula = _formula(stored)
    independent, correlated = nullcline(data.post_hz.values, data.drift.mean("pre_hz").values).T
    gain = (data.drift.sel(trains="independent").values * formula).sum((1, 2)) / (formula**2).sum()
    nullclines = {"nullcline_hz": independent, "nullcline_shift_hz": correlated - independent}
    return per_run(stored, data, on_formula=gain, **nullclines)


def runs(results: Results) -> pd.DataFrame:
    return joined(map(_one, results))


class Rules(NamedTuple):
    kernels: pd.DataFrame
    drift: pd.DataFrame  # dw/dt on independent trains
    formula: pd.DataFrame
    nullclines: pd.DataFrame


def _compared(named: dict[str, Stored]) -> Rules:
    kernels, maps, nullclines = [], [], []
    for name, stored in named.items():
        data = stored.load()
        pre_hz, post_hz = data.pre_hz.values, data.post_hz.values
        drift = data.drift.sel(trains="independent").mean("seed").values
        kernels.append(rows(name, data.lag_ms.values, data.kernel_hz.values[0]))
        maps.append(grid(name, pre_hz, post_hz, drift, n=data.sizes["seed"]))
        for trains in data.trains.values:
            zeros = nullcline(post_hz, data.drift.sel(trains=trains).values)
            nullclines.append(over_seeds(trains, pre_hz, zeros).assign(kernel=name))
    formula = grid("rate formula", pre_hz, post_hz, _formula(stored))
    return Rules(joined(kernels), joined(maps), formula, joined(nullclines))


def usual_rules(results: Results, table: pd.DataFrame) -> Rules:
    return _compared({stored.rule: stored for stored in results.tagged("usual")})


def extreme_kernels(results: Results, table: pd.DataFrame) -> Rules:
    extremes = results.tagged("extreme")
    return _compared({f"{s.rule}, τ2 = {s.labels['tau2_ms']:g} ms": s for s in extremes})
