"""Spontaneous against evoked activity, through training."""

from collections.abc import Iterator

import pandas as pd

from hmpipe.experiments.record import Drawer
from hmpipe.experiments.spontaneous.tables import DISTANCES, LAYERS, Distances, distances, runs
from hmpipe.figures.common import Drawn, count, curves, figure
from hmpipe.figures.plates import Plate, split_by
from hmpipe.store.results import Results


def plot(tables: Distances, datasets: str) -> Drawn:
    fig, floors = figure(4.4), tables.floors.set_index(["layer", "measure"]).y
    axes = fig.subplots(len(DISTANCES), len(LAYERS), sharex=True)
    for row, (measure, label) in zip(axes, DISTANCES.items(), strict=True):
        for ax, layer in zip(row, LAYERS, strict=True):
            own = tables.distances.query("layer == @layer and measure == @measure")
            ax.axhline(floors[layer, measure], color="0.5", ls="--", lw=0.8, label="Floor")
            curves(ax, own, legend=ax is axes[0, 0], ylabel=label)
            ax.set_ylim(0, 1.05 * ax.get_ylim()[1])
    checkpoints = sorted(tables.distances.x.unique())
    for top, bottom, layer in zip(axes[0], axes[-1], LAYERS, strict=True):
        top.set_title(f"{layer.capitalize()} layer")
        bottom.set_xscale(
            "symlog", linthresh=min(filter(None, checkpoints), default=1), linscale=0.6
        )
        ticks = checkpoints[:: -(-len(checkpoints) // 8)]
        bottom.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        bottom.set_xlabel("Share of training done")
        bottom.minorticks_off()
        bottom.autoscale(axis="x")
    n = count(tables.distances[tables.distances.measure == "js"])
    fig.suptitle(f"Spontaneous against evoked activity: {datasets}, {n}")
    return fig, (
        f"The distance between spontaneous (sleep) and evoked (wake) activity on {datasets}, at"
        " checkpoints of each network's one training: the Jensen–Shannon divergence, as the mean over"
        " pairs of units, and the difference of the pairs' correlations. The floor is the distance"
        f" between two sets of samples of the data, or of the prior. Bars are SEM, {n} networks."
    )


def plates(results: Results, table: pd.DataFrame) -> Iterator[Plate]:
    for circuit, own, own_runs in split_by("circuit", results, table):
        for group, _, group_runs in split_by("group", own, own_runs):
            names, tables = group_runs.dataset.unique(), distances(group_runs)
            datasets = ", ".join(names) if len(names) < 6 else f"{len(names)} datasets"
            yield Plate(
                f"spontaneous_{group}_{circuit}",
                f"Spontaneous and evoked activity ({circuit}, {group})",
                tables,
                *plot(tables, datasets),
            )


DRAWER = Drawer(runs, plates)
