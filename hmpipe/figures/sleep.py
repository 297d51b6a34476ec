"""Figure 13D."""

import pandas as pd

from hmpipe.figures.common import Drawn, count, curves, figure, named, panel


def sleep(table: pd.DataFrame) -> Drawn:
    fig, rules = figure(2.6), table.panel.unique()
    axes = fig.subplots(1, len(rules), sharey=True, squeeze=False)[0]
    for ax, rule in zip(axes, rules, strict=True):
        ax.axhline(0, color="0.8", linewidth=0.6)
        curves(
            ax,
            panel(table, rule),
            legend=ax is axes[0],
            title=named(rule),
            xlabel="Share of training done",
        )
    axes[0].set_ylabel("Decoding RMSE")
    return fig, (
        "Extra sleep, in a training with a lowered η: the RMSE at each checkpoint, the RMSE after a branch"
        f" of sleep alone from there, and their difference, the gain. Bars are SEM, {count(table)} models."
    )
