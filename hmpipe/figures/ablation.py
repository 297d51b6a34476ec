"""What each mechanism gives."""

import pandas as pd

from hmpipe.figures.common import MARKERS, Drawn, colour, count, figure, named, panel


def ablation(table: pd.DataFrame) -> Drawn:
    variants = list(table.x.unique())
    fig = figure(1.3 + 0.3 * len(variants))
    axes = fig.subplots(1, 2, sharey=True)
    for ax, measure, label in zip(
        axes, ("js", "rmse"), ("divergence (bits)", "decoding RMSE"), strict=True
    ):
        ax.axvline(0, color="0.6", linewidth=0.7)
        for k, (rule, rows) in enumerate(panel(table, measure).groupby("series", sort=False)):
            places = [variants.index(variant) + 0.22 * k - 0.11 for variant in rows.x]
            name = f"{named(str(rule))} (whole: {rows.whole.iloc[0]:.3f})"
            ax.errorbar(
                rows.y.to_numpy(),
                places,
                xerr=(rows.high - rows.y).to_numpy(),
                fmt=MARKERS[k % len(MARKERS)],
                color=colour(str(rule), k),
                label=name,
            )
        ax.set_xlabel(f"Change in {label}")
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1))
    axes[0].set_yticks(range(len(variants)), variants)
    axes[0].invert_yaxis()
    return fig, (
        "The change from the whole circuit when one mechanism is switched off, on the same wirings; to the"
        f" right is worse. Divergence is the mean over datasets {table.datasets.iloc[0]}. Bars are paired 95%"
        f" intervals, {count(table)}. These mechanisms are ours, not the paper's."
    )
