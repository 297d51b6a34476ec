"""How well the isolated unit's output comes to follow its target."""

import numpy as np
import pandas as pd

from hmpipe.analysis.metrics import slope
from hmpipe.analysis.tables import grid, joined, over_seeds, per_run
from hmpipe.store.results import Results, Stored


def _one(stored: Stored) -> pd.DataFrame:
    data, input_hz = stored.load(), stored.task.protocol["input_hz"]
    targets, firsts, trace = (
        data.target_hz.values,
        data.first_weight.values,
        data.weight_trace.values,
    )
    late = trace[:, -1] - trace[:, int(0.8 * (trace.shape[1] - 1))]
    before, after = (
        abs(rates - data.target_hz).mean(("target_hz", "first_weight")).values
        for rates in (data.before_hz, data.after_hz)
    )
    return per_run(
        stored,
        data,
        deviation_hz=after,
        untrained_deviation_hz=before,
        gain_over_untrained=1 - after / before,
        before_on_weight=slope(firsts * input_hz, data.before_hz.mean("target_hz").values),
        after_on_weight=slope(firsts * input_hz, data.after_hz.mean("target_hz").values),
        after_on_target=slope(targets, data.after_hz.mean("first_weight").values),
        last_weight=trace[:, -1],
        late_change=late / np.maximum(np.ptp(trace, axis=1), 1e-9),
    )


def runs(results: Results) -> pd.DataFrame:
    return joined(map(_one, results.where(role="delta_rule")))


def delta_rule(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    frames: list[pd.DataFrame] = []
    for stored in results:
        rule, data = stored.rule, stored.load()
        targets, firsts, which = (
            data.target_hz.values,
            data.first_weight.values,
            data.weight_trace.attrs,
        )
        if not frames:
            frames.append(grid("A", "before", targets, firsts, data.before_hz.values[0]))
        change = (
            data.last_weight.sel(first_weight=which["first_weight"]).values - which["first_weight"]
        )
        frames += [
            grid("A", rule, targets, firsts, data.after_hz.values[0]),
            over_seeds("B", rule, targets, data.after_hz.mean("first_weight").values),
            over_seeds("C", rule, targets, change),
            over_seeds(
                "D", rule, data.time_s.values, data.weight_trace.values - which["first_weight"]
            ).assign(target_hz=which["target_hz"], first_weight=which["first_weight"]),
        ]
    return joined(frames)
