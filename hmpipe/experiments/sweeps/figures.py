"""A user's sweep."""

import functools
from collections.abc import Iterator, Mapping

import pandas as pd

from hmpipe.experiments.record import Drawer, Experiment
from hmpipe.experiments.sweeps.tables import Swept, runs, swept
from hmpipe.figures.common import Drawn, count, curves, figure, log_axis, named
from hmpipe.figures.plates import Plate, split_by
from hmpipe.store.results import Results


def plot(tables: Swept) -> Drawn:
    means = tables.means
    rules, key, measure = means.rule.unique(), means.varied.iloc[0], means.measure.iloc[0]
    numeric = pd.api.types.infer_dtype(means.x) in ("integer", "floating", "mixed-integer-float")
    table, gaps = (each.assign(x=each.x.astype(float if numeric else str)) for each in tables)
    fig = figure(2.9, min(7.2, 1.4 + 2.6 * len(rules)))
    axes = fig.subplots(1, len(rules), sharey=True, squeeze=False)[0]
    for ax, rule in zip(axes, rules, strict=True):
        curves(ax, table[table.rule == rule], legend=False, title=named(rule))
        for gap in gaps[gaps.rule == rule].itertuples():
            at_foot = ax.get_xaxis_transform()
            ax.plot(gap.x, 0.03, "kx", transform=at_foot)
            ax.text(gap.x, 0.06, f"{gap.n:.0f} failed", rotation=90, ha="center", transform=at_foot)
        if numeric and table.x.min() > 0 and table.x.max() >= 20 * table.x.min():
            log_axis(ax, sorted(table.x.unique()))
    axes[0].set_ylabel(measure)
    if table.series.nunique() > 1:
        lines = {line.get_label(): line for ax in axes for line in ax.containers}
        fig.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=2)
    fig.supxlabel(key, fontsize=8)
    caption = f"{measure} against {key}, as each network's mean. Bars are 95% intervals, {count(table)} seeds."
    if len(gaps):
        caption += (
            f" Crosses mark the {gaps.n.sum():.0f} runs that failed, whose networks are left out."
        )
    return fig, caption


def plates(results: Results, table: pd.DataFrame) -> Iterator[Plate]:
    for name, _, own in split_by("sweep", results, table):
        tables = swept(own)
        yield Plate(f"sweep_{name}", f"Sweep ({name})", tables, *plot(tables))


def drawer_for(experiments: Mapping[str, Experiment]) -> Drawer:
    return Drawer(functools.partial(runs, experiments), plates)
