"""A user's sweep."""

import pandas as pd

from hmpipe.figures.common import Drawn, count, curves, figure, log_axis, named, panel


def sweep(table: pd.DataFrame) -> Drawn:
    rules, key, measure = table.panel.unique(), table.varied.iloc[0], table.measure.iloc[0]
    numeric = pd.api.types.infer_dtype(table.x) in ("integer", "floating", "mixed-integer-float")
    table = table.assign(x=table.x.astype(float if numeric else str))
    gaps, table = table[table.series == "failed"], table[table.series != "failed"]
    fig = figure(2.9, min(7.2, 1.4 + 2.6 * len(rules)))
    axes = fig.subplots(1, len(rules), sharey=True, squeeze=False)[0]
    for ax, rule in zip(axes, rules, strict=True):
        curves(ax, panel(table, rule), legend=False, title=named(rule))
        for gap in panel(gaps, rule).itertuples():
            ax.plot(gap.x, 0.03, "kx", transform=ax.get_xaxis_transform())
            ax.text(
                gap.x,
                0.06,
                f"{gap.n:.0f} failed",
                rotation=90,
                ha="center",
                transform=ax.get_xaxis_transform(),
            )
        if numeric and table.x.min() > 0 and table.x.max() >= 20 * table.x.min():
            log_axis(ax, sorted(table.x.unique()))
    axes[0].set_ylabel(measure)
    if table.series.nunique() > 1:
        lines = {
            label: line
            for ax in axes
            for line, label in zip(*ax.get_legend_handles_labels(), strict=True)
        }
        fig.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=2)
    fig.supxlabel(key, fontsize=8)
    caption = f"{measure} against {key}, as each network's mean. Bars are 95% intervals, {count(table)} seeds."
    if len(gaps):
        caption += (
            f" Crosses mark the {gaps.n.sum():.0f} runs that failed, whose networks are left out."
        )
    return fig, caption
