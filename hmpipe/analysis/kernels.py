"""Each rule's dw/dt against the rate formula, and how correlation moves its nullcline."""

import pandas as pd

from hmpipe.analysis.metrics import nullcline, rate_formula
from hmpipe.analysis.tables import grid, joined, over_seeds, per_run, rows
from hmpipe.store.results import Results, Stored


def _theta_hz(stored: Stored) -> float:
    return stored.task.protocol["theta_hz"]


def _one(stored: Stored) -> pd.DataFrame:
    data = stored.load()
    formula = rate_formula(data.pre_hz.values, data.post_hz.values, _theta_hz(stored))
    independent, correlated = nullcline(data.post_hz.values, data.drift.mean("pre_hz").values).T
    gain = (data.drift.sel(trains="independent").values * formula).sum((1, 2)) / (formula**2).sum()
    return per_run(
        stored,
        data,
        on_formula=gain,
        nullcline_hz=independent,
        nullcline_shift_hz=correlated - independent,
    )


def runs(results: Results) -> pd.DataFrame:
    return joined(map(_one, results))


def _kernel_and_map(stored: Stored, name: str) -> list[pd.DataFrame]:
    data = stored.load()
    drift = data.drift.sel(trains="independent").mean("seed").values
    return [
        rows("A", name, data.lag_ms.values, data.kernel_hz.values[0]),
        grid("B", name, data.pre_hz.values, data.post_hz.values, drift, n=data.sizes["seed"]),
    ]


def rules(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    chosen = [s for s in results if "usual" in s.series.tags]
    pre_hz, post_hz = (
        pd.Series(chosen[0].task.protocol[key]).to_numpy() for key in ("pre_hz", "post_hz")
    )
    formula = grid(
        "B", "rate formula", pre_hz, post_hz, rate_formula(pre_hz, post_hz, _theta_hz(chosen[0]))
    )
    return joined(
        [formula, *(part for s in chosen for part in _kernel_and_map(s, s.rule))]
    )


def kernel_shape(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    frames = []
    for stored in (s for s in results if "extreme" in s.series.tags):
        name, data = f"{stored.rule}, τ2 = {stored.labels['tau2_ms']:g} ms", stored.load()
        frames += _kernel_and_map(stored, name)
        for trains in data.trains.values:
            zeros = nullcline(data.post_hz.values, data.drift.sel(trains=trains).values)
            frames.append(over_seeds(f"C {name}", trains, data.pre_hz.values, zeros))
    return joined(frames)
