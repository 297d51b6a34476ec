"""Figure 14."""

import pandas as pd

from hmpipe.figures.common import (
    Drawn,
    colour,
    count,
    curves,
    density,
    figure,
    letter,
    line_of_positions,
    log_axis,
    named,
    panel,
)


def reward(table: pd.DataFrame) -> Drawn:
    rules = [name[2:] for name in table.panel.unique() if name.startswith("C ")]
    fig, shown = figure(8.2), panel(table, "B")
    top, bottom = fig.subfigures(2, 1, height_ratios=[1, 3.3])
    data, prior = top.subplots(1, 2)
    line_of_positions(data, panel(table, "A"), "y", "Dataset r")
    density(prior, shown)
    prior.set(title=f"Prior\n{named(shown.series.iloc[0])}", xlabel="x0 (Hz)", ylabel="x1 (Hz)")
    axes = bottom.subplots(3, len(rules), sharey="row", squeeze=False)
    for position, (rule, (choices, thresholds, earnings)) in enumerate(
        zip(rules, axes.T, strict=True)
    ):
        example, fits = panel(table, f"C {rule}"), panel(table, f"D {rule}")
        for name, style, shade in (
            ("choices", "x", "black"),
            ("logistic fit", "-", colour(rule, position)),
        ):
            rows = example[example.series == name]
            choices.plot(rows.x, rows.y, style, color=shade, label=name)
        choices.set(title=named(rule), xlabel="Position C")
        failed, first = fits[fits.series == "failed fits"], rule == rules[0]
        curves(
            thresholds,
            fits[~fits.series.isin(["failed fits", "pooled"])],
            legend=False,
            xlabel="Reward ratio r1/r2",
            ylim=(-1.1, 1.45),
        )
        if len(pooled := fits[fits.series == "pooled"]):
            # These lie on the model's curve, which a line or a filled marker would hide.
            thresholds.plot(pooled.x, pooled.y, "kD", ms=6, mfc="none", mew=0.6, label="pooled")
        for row in failed.itertuples():
            thresholds.text(row.x, 1.08, f"{row.y:.0f}", ha="center", fontsize=6.5)
        thresholds.text(
            0.5,
            0.94,
            f"Failed fits, of {failed.n.max():.0f}",
            transform=thresholds.transAxes,
            ha="center",
            fontsize=6.5,
        )
        curves(earnings, panel(table, f"E {rule}"), legend=False, xlabel="Reward ratio r1/r2")
        earnings.axhline(0.5, color="0.6", linestyle=":")
        for ax in (thresholds, earnings):
            log_axis(ax, failed.x)
        for ax, place in ((choices, "upper left"), (thresholds, "lower left")) if first else ():
            if ax.get_legend_handles_labels()[0]:
                ax.legend(loc=place)
    bottom.legend(*axes[-1, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    for ax, label in zip(axes[:, 0], ("P(x0 ≥ x1)", "Threshold μ", "Mean reward"), strict=True):
        ax.set_ylabel(label)
    for ax, text in zip((data, prior, *axes[:, 0]), "ABCDE", strict=True):
        letter(ax, text)
    return fig, (
        "Choices between unequal rewards. (A) The dataset. (B) One of the priors. (C) Choices at equal"
        " rewards, of the model with the median size of threshold. (D) The threshold, with its SD over the"
        " usable fits, and the optimum for the mean noise at equal rewards; the numbers count the fits that"
        " failed. (E) The reward of all models, with its SEM, beside the optimum for that noise and always"
        f" choosing the better-paid side. The dotted line is a noiseless decoder. {count(failed)} models."
        + " Diamonds are the mean threshold when the hidden rates of several models are averaged."
        * ("pooled" in set(table.series))
    )
