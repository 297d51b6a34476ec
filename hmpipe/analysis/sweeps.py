"""One measure for each run of a user's sweep."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from hmpipe.analysis import decoding, delta_rule, generative, kernels, reward, sleep
from hmpipe.analysis.tables import joined, named_rows, ordered, rows, summarised
from hmpipe.store.results import Results

FAILED = "failed"
# For each experiment: its table of runs, the column that sums a run up, and that column's label.
MEASURES: dict[str, tuple[Callable[[Results], pd.DataFrame], str, str]] = {
    "generative": (generative.runs, "js", "Jensen–Shannon divergence (bits)"),
    "delta_rule": (delta_rule.runs, "deviation_hz", "Deviation (Hz)"),
    "kernels": (kernels.runs, "nullcline_shift_hz", "Nullcline shift by correlation (Hz)"),
    "decoding": (decoding.runs, "rmse", "Decoding RMSE"),
    "sleep": (sleep.runs, "gain", "Gain in RMSE from extra sleep"),
    "reward": (reward.runs, "reward", "Mean reward"),
}


def runs(results: Results) -> pd.DataFrame:
    frames = []
    for name in dict.fromkeys(stored.labels["sweep"] for stored in results.everything):
        own = results.where(sweep=name)
        first = own.everything[0].series
        make, column, label = MEASURES[first.role]
        trained = own.where(role=first.role)
        scored = [make(own).assign(value=lambda table, c=column: table[c])] if list(trained) else []
        gaps = [
            named_rows(s, s.series.failed).assign(flags=FAILED, key=s.series.key, value=np.nan)
            for s in trained.everything
        ]
        frames.append(joined(scored + gaps).assign(varied=" × ".join(first.point), measure=label))
    return ordered(joined(frames), "sweep circuit rule seed measure value")


def sweep(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    """The first key goes along x. Further keys, and circuits, make the lines; rules the panels."""
    first, *others = table.varied.iloc[0].split(" × ")
    lines = others + [
        key
        for key in ("circuit", "tau2_ms")
        if key not in (first, *others) and table[key].nunique() > 1
    ]
    names = [
        ", ".join(
            f"{key} = {value:g}" if isinstance(value, float) else f"{key} = {value}"
            for key, value in zip(lines, row, strict=True)
        )
        for row in table[lines].to_numpy()
    ]
    plain = pd.DataFrame(
        {"rule": table.rule, "line": names, "x": table[first], "seed": table.seed, "y": table.value}
    )
    # A network that lacks one of its runs has no mean.
    by_network = plain.groupby(["rule", "line", "x", "seed"], sort=False).y
    networks = by_network.mean().where(by_network.count() == by_network.size()).reset_index()
    panels = (
        summarised(frame, str(rule), "line", "x", "y", "95% interval")
        for rule, frame in networks.groupby("rule", sort=False)
    )
    failed = (
        plain[table["flags"] == FAILED]
        .groupby(["rule", "x"], sort=False)
        .size()
        .reset_index(name="n")
    )
    gaps = rows(failed.rule, FAILED, failed.x, np.nan, n=failed.n)
    return joined([*panels, gaps]).assign(varied=first, measure=table.measure.iloc[0])
