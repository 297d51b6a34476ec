"""Figures 7 to 10, and D_pop."""

import math

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from hmpipe.figures.common import Drawn, colour, count, density, figure, named, panel

MOST_ANNOTATED = 10
MOST_GROUPS, GROUPS_IN_A_ROW = 12, 3
CONFUSIONS = {"data": "Nearest data", "means of the others": "Nearest mean of the others"}


def _matches(axes: list[Axes], table: pd.DataFrame) -> None:
    *confusions, histogram = axes
    for ax, (against, label) in zip(confusions, CONFUSIONS.items(), strict=True):
        rows = table[(table.panel == "C") & (table.series == against)].infer_objects()
        if rows.empty:
            ax.axis("off")
            continue
        counts = rows.pivot(index="y", columns="x", values="value")
        annotated = len(counts) <= MOST_ANNOTATED
        sns.heatmap(
            counts,
            ax=ax,
            annot=annotated,
            fmt=".0f",
            cmap="Blues",
            cbar=False,
            vmin=0,
            annot_kws={"size": 6.5},
        )
        ax.set(xlabel=label, ylabel="Trained on")
        ax.tick_params(length=0)
        ax.tick_params("y", rotation=0)
    if panel(table, "D").empty:
        histogram.axis("off")
        return
    sns.barplot(
        panel(table, "D"),
        x="x",
        y="y",
        hue="series",
        ax=histogram,
        errorbar=None,
        native_scale=True,
    )
    histogram.set(xlabel="Correct matches", ylabel="Networks")
    histogram.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    histogram.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    histogram.legend(
        loc="lower right",
        bbox_to_anchor=(1.05, 0.98),
        fontsize=6,
        handlelength=0.8,
        labelspacing=0.1,
    )
    for ax, text in ((confusions[0], "C"), (histogram, "D")):
        ax.set_title(text, loc="left", fontweight="bold", fontsize=10, x=-0.25)


def distributions(table: pd.DataFrame) -> Drawn:
    maps, summary = panel(table, "A"), panel(table, "summary").set_index("series")
    population, best = summary.loc["D_pop"], summary.loc["best D_net"]
    datasets, columns = maps.dataset.unique(), maps.series.unique()
    fig = figure(max(5.8, 1.12 * len(datasets) + 0.9))
    left, right = fig.subfigures(1, 2, width_ratios=[2.8, 1])
    axes = left.subplots(len(datasets), len(columns), sharex=True, sharey=True, squeeze=False)
    for row, dataset in zip(axes, datasets, strict=True):
        for ax, column in zip(row, columns, strict=True):
            density(ax, maps[(maps.dataset == dataset) & (maps.series == column)])
            ax.set(xticks=[0, 30, 60], yticks=[0, 30, 60])
        row[0].set_ylabel(f"{dataset}\ny1 (Hz)")
        js = panel(table, "scores").query("x == @dataset").set_index("series").y
        scores = f"D = {js.js:.2f}\nuntrained {js.untrained_js:.2f}\nfloor {js.floor_js:.2f}"
        row[-1].text(1.05, 0.5, scores, transform=row[-1].transAxes, va="center", size=6)
    for top, bottom, column in zip(axes[0], axes[-1], columns, strict=True):
        top.set_title(column.capitalize())
        bottom.set_xlabel("y0 (Hz)")
    left.suptitle("A", x=0.02, fontweight="bold", fontsize=10)
    fig.suptitle(f"{named(population.x)}, n = {population.n:.0f}")

    prior, *matching = right.subplots(4, 1)
    density(prior, panel(table, "B"))
    prior.set(title="Prior", xlabel="x0 (Hz)", ylabel="x1 (Hz)")
    prior.locator_params(nbins=3, steps=[1, 2, 3, 5, 10])
    prior.set_title("B", loc="left", fontweight="bold", fontsize=10, x=-0.45)
    _matches(matching, table)
    total = len(panel(table, "scores").x.unique())
    which = (
        "Each dataset"
        if total == len(datasets)
        else f"The first {len(datasets)} of {total} datasets"
    )
    return fig, (
        f"Generative models learned with {named(population.x)}. (A) {which}, beside samples of the"
        f" computational model (its first seed, where it was run), of the best network (most matches"
        f" against the data: seed {best.x:.0f}, D_net = {best.y:.2f}), and the mean over networks. Darker is"
        " more probable, on a scale of each map's own. D is the networks' mean divergence. (B) The prior."
        " (C) Where a dataset has rivals: networks by the dataset, and by the mean of the other networks,"
        " that their model is nearest to. (D) Correct matches for each network; the paper's measure is"
        " against the means of all networks, which include its own."
        f" D_pop = {population.y:.3f} ± {population.high - population.y:.3f} SEM, n = {population.n:.0f}."
    )


def divergence(table: pd.DataFrame) -> Drawn:
    groups = sorted(table.panel.unique(), key="unimodal".__ne__)
    shown = groups[:MOST_GROUPS]
    lines, columns = math.ceil(len(shown) / GROUPS_IN_A_ROW), min(len(shown), GROUPS_IN_A_ROW)
    fig = figure(2.8 * lines)
    axes = [fig.add_subplot(lines, columns, k + 1) for k in range(len(shown))]
    for ax, group in zip(axes, shown, strict=True):
        rows = panel(table, group)
        rules = sorted(rows.x.unique(), key="computational".__ne__)
        means = rows[rows.measure == "D_pop"]
        dots = rows[(rows.measure == "D_net") & (rows.series == "trained")]
        palette = {rule: colour(rule, k) for k, rule in enumerate(rules)}
        sns.stripplot(
            dots,
            x="x",
            y="y",
            hue="x",
            order=rules,
            palette=palette,
            ax=ax,
            size=2.5,
            alpha=0.6,
            legend=False,
            jitter=0.12,
        )
        for state, style in {"untrained": "v", "trained": "o", "floor": "^"}.items():
            own = means[means.series == state]
            places = [rules.index(rule) + 0.27 for rule in own.x]
            shade = "black" if state == "trained" else "0.55"
            ax.errorbar(
                places,
                own.y.to_numpy(),
                (own.high - own.y).to_numpy(),
                fmt=style,
                color=shade,
                label=f"D_pop, {state}",
            )
        ax.set(
            title=group.capitalize(),
            xlabel="",
            ylabel="Jensen–Shannon divergence (bits)" if ax in axes[::columns] else "",
            ylim=(0, 1),
            xlim=(-0.4, len(rules) - 0.4),
        )
        ax.set_xticks(range(len(rules)), [named(rule).replace(" ", "\n") for rule in rules])
    fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    more = f" The table has all {len(groups)} groups." if len(groups) > len(shown) else ""
    return fig, (
        "D_net of each network (dots), and D_pop with its SEM, beside that of the untrained network and"
        f" the floor, which is as many samples of the data themselves. {count(table[table.measure == 'D_pop'])}.{more}"
    )
