"""One measure for each run of a user's sweep."""

from collections.abc import Callable

import pandas as pd

from hmpipe.analysis import decoding, delta_rule, generative, kernels, reward, sleep
from hmpipe.analysis.tables import joined, ordered, summarised
from hmpipe.store.results import Results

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
    for name in dict.fromkeys(stored.labels["sweep"] for stored in results):
        own = results.where(sweep=name)
        make, column, label = MEASURES[own.entries[0]["role"]]
        table = make(own)
        points = pd.DataFrame(table.pop("point").tolist())
        table = table.assign(
            **points, varied=" × ".join(points), measure=label, value=table[column]
        )
        frames.append(table)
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
    networks = plain.groupby(["rule", "line", "x", "seed"], sort=False).y.mean().reset_index()
    panels = (
        summarised(frame, str(rule), "line", "x", "y", "ci")
        for rule, frame in networks.groupby("rule", sort=False)
    )
    return joined(panels).assign(varied=first, measure=table.measure.iloc[0])
