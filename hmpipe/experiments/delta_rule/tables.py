"""How well the isolated unit's output comes to follow its target."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hmpipe.analysis.metrics import slope
from hmpipe.analysis.tables import grid, joined, over_seeds, per_run
from hmpipe.experiments.delta_rule import DeltaRuleRun
from hmpipe.store.results import Results, Stored


def _one(stored: Stored) -> pd.DataFrame:
    data, input_hz = stored.load(), stored.task.protocol.as_a(DeltaRuleRun).input_hz
    targets, firsts = data.target_hz.values, data.first_weight.values
    trace = data.weight_trace.values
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


class Learning(NamedTuple):
    output_maps: pd.DataFrame  # of the first wiring, by target and first weight
    output: pd.DataFrame
    weight_change: pd.DataFrame
    weight_course: pd.DataFrame


def learning(results: Results, table: pd.DataFrame) -> Learning:
    maps, outputs, changes, courses = list[pd.DataFrame](), [], [], []
    for stored in results:
        rule, data = stored.rule, stored.load()
        targets, firsts = data.target_hz.values, data.first_weight.values
        target_hz, first = (data.weight_trace.attrs[key] for key in ("target_hz", "first_weight"))
        if not maps:
            maps.append(grid("before", targets, firsts, data.before_hz.values[0]))
        maps.append(grid(rule, targets, firsts, data.after_hz.values[0]))
        outputs.append(over_seeds(rule, targets, data.after_hz.mean("first_weight").values))
        last = data.last_weight.sel(first_weight=first).values
        changes.append(over_seeds(rule, targets, last - first))
        course = over_seeds(rule, data.time_s.values, data.weight_trace.values - first)
        courses.append(course.assign(target_hz=target_hz, first_weight=first))
    return Learning(joined(maps), joined(outputs), joined(changes), joined(courses))
