"""Figures 3 and 11."""

from typing import Any

import pandas as pd

from hmpipe.figures.common import Drawn, count, curves, figure, heat, letter, named, panel


def _kernels(ax: Any, table: pd.DataFrame) -> None:
    curves(
        ax, panel(table, "A"), marked=False, xlabel="Time since a spike (ms)", ylabel="Kernel (Hz)"
    )
    letter(ax, "A")


def _maps(fig: Any, axes: Any, table: pd.DataFrame) -> None:
    maps = panel(table, "B").assign(value=lambda rows: rows.value / 1000)
    limit = maps.value.abs().max()
    for ax, (name, rows) in zip(axes, maps.groupby("series", sort=False), strict=True):
        mesh = heat(ax, rows, "vlag", vmin=-limit, vmax=limit)
        values = rows.pivot(index="y", columns="x", values="value")
        if min(values.shape) > 1:
            ax.contour(values.columns, values.index, values, [0], colors="black", linewidths=0.9)
        ax.set(title=named(str(name)), xlabel="Presynaptic rate (Hz)")
    axes[0].set_ylabel("Postsynaptic rate (Hz)")
    fig.colorbar(mesh, ax=axes, label="dw/dt over η (1,000 Hz³)")
    letter(axes[0], "B")


def rules(table: pd.DataFrame) -> Drawn:
    fig = figure(4.3)
    top, bottom = fig.subfigures(2, 1, height_ratios=[1, 1.3])
    _kernels(top.subplots(), table)
    _maps(bottom, bottom.subplots(1, panel(table, "B").series.nunique(), sharey=True), table)
    return fig, (
        "The plasticity rules. (A) The kernels that estimate a rate, recorded after one spike. (B) dw/dt"
        " from the rate formula, η·r_pre·r_post·(r_post − θ), and from each spiking rule on independent"
        f" Poisson trains. The black line is dw/dt = 0. {count(panel(table, 'B'))} pairs of trains in each cell."
    )


def kernel_shape(table: pd.DataFrame) -> Drawn:
    names = panel(table, "B").series.unique()
    fig = figure(6.2)
    top, middle, bottom = fig.subfigures(3, 1, height_ratios=[1, 1.3, 1.2])
    _kernels(top.subplots(), table)
    _maps(middle, middle.subplots(1, len(names), sharey=True, squeeze=False)[0], table)
    axes = bottom.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for ax, name in zip(axes, names, strict=True):
        curves(
            ax,
            panel(table, f"C {name}"),
            legend=ax is axes[-1],
            title=named(name),
            xlabel="Presynaptic rate (Hz)",
        )
    axes[0].set_ylabel("Postsynaptic rate\nat dw/dt = 0 (Hz)")
    letter(axes[0], "C")
    return fig, (
        "How the kernel's rise, τ2, shapes the rule. (A) The kernels. (B) dw/dt on independent Poisson"
        " trains. (C) The nullcline on independent and on negatively correlated trains. Bars are SEM,"
        f" {count(panel(table, 'B'))} seeds."
    )
