"""Figures 7 to 10, and D_pop."""

import pandas as pd
import seaborn as sns
from matplotlib.ticker import MaxNLocator

from hmpipe.figures.common import Drawn, colour, count, density, figure, named, panel


def distributions(table: pd.DataFrame) -> Drawn:
    maps, summary = panel(table, "A"), panel(table, "summary").set_index("series")
    population, best = summary.loc["D_pop"], summary.loc["best D_net"]
    datasets, columns = maps.dataset.unique(), maps.series.unique()
    fig = figure(max(5.8, 1.12 * len(datasets) + 0.9))
    left, right = fig.subfigures(1, 2, width_ratios=[2.5, 1])
    axes = left.subplots(len(datasets), len(columns), sharex=True, sharey=True, squeeze=False)
    for row, dataset in zip(axes, datasets, strict=True):
        for ax, column in zip(row, columns, strict=True):
            density(ax, maps[(maps.dataset == dataset) & (maps.series == column)])
            ax.set(xticks=[0, 30, 60], yticks=[0, 30, 60])
        row[0].set_ylabel(f"{dataset}\ny1 (Hz)")
    for top, bottom, column in zip(axes[0], axes[-1], columns, strict=True):
        top.set_title(column.capitalize())
        bottom.set_xlabel("y0 (Hz)")
    left.suptitle("A", x=0.02, fontweight="bold", fontsize=10)
    fig.suptitle(f"{named(population.x)}, n = {population.n:.0f}")

    prior, *confusions, matches = right.subplots(4, 1)
    density(prior, panel(table, "B"))
    prior.set(title="Prior", xlabel="x0 (Hz)", ylabel="x1 (Hz)")
    prior.locator_params(nbins=3, steps=[1, 2, 3, 5, 10])
    for ax, (against, rows) in zip(confusions, panel(table, "C").groupby("series"), strict=True):
        counts = rows.pivot(index="y", columns="x", values="value")
        sns.heatmap(
            counts,
            ax=ax,
            annot=True,
            fmt=".0f",
            cmap="Blues",
            cbar=False,
            vmin=0,
            annot_kws={"size": 6.5},
        )
        ax.set(xlabel=f"Nearest {against.removesuffix('s')}", ylabel="Trained on")
        ax.tick_params(rotation=0, length=0)
    sns.barplot(panel(table, "D"), x="x", y="y", hue="series", ax=matches, errorbar=None)
    matches.set(xlabel="Correct matches", ylabel="Networks")
    matches.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    matches.legend(
        loc="lower right",
        bbox_to_anchor=(1.05, 0.98),
        fontsize=6,
        handlelength=0.8,
        labelspacing=0.1,
    )
    for ax, text in ((prior, "B"), (confusions[0], "C"), (matches, "D")):
        ax.set_title(
            text, loc="left", fontweight="bold", fontsize=10, x=-0.45 if text == "B" else -0.25
        )
    return fig, (
        f"Generative models learned with {named(population.x)}. (A) Each dataset, beside samples of the"
        f" computational model (its first seed, where it was run), of the best network (most matches"
        f" against the data: seed {best.x:.0f}, D_net = {best.y:.2f}), and the mean over networks. Darker is"
        " more probable, on a scale of each map's own. (B) The prior. (C) Networks by the dataset, and by"
        " the population mean, that their model is nearest to. (D) Correct matches for each network."
        f" D_pop = {population.y:.3f} ± {population.high - population.y:.3f} SEM, n = {population.n:.0f}."
    )


def divergence(table: pd.DataFrame) -> Drawn:
    groups = sorted(table.panel.unique(), key="unimodal".__ne__)
    fig = figure(2.8)
    axes = fig.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for ax, group in zip(axes, groups, strict=True):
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
            ylabel="Jensen–Shannon divergence (bits)",
            ylim=(0, 1),
            xlim=(-0.4, len(rules) - 0.4),
        )
        ax.set_xticks(range(len(rules)), map(named, rules))
    axes[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return fig, (
        "D_net of each network (dots), and D_pop with its SEM, beside that of the untrained network and"
        f" the floor, which is as many samples of the data themselves. {count(table[table.measure == 'D_pop'])}."
    )
