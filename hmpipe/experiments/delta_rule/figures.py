"""Figure 6."""

from hmpipe.experiments.delta_rule.tables import Learning, learning, runs
from hmpipe.experiments.record import Drawer
from hmpipe.figures.common import Drawn, count, curves, figure, heat, letter, named
from hmpipe.figures.plates import for_each_circuit

TARGET, CHANGE = "Target r_T (Hz)", "Weight change (Hz/Hz)"


def plot(tables: Learning) -> Drawn:
    fig, maps, trace = figure(4.6), tables.output_maps, tables.weight_course
    top, bottom = fig.subfigures(2, 1)
    axes = top.subplots(1, maps.series.nunique(), sharey=True)
    for ax, (name, rows) in zip(axes, maps.groupby("series", sort=False), strict=True):
        mesh = heat(ax, rows, "viridis", vmin=0, vmax=maps.value.max())
        title = "Before training" if name == "before" else f"After, {named(str(name))}"
        ax.set(title=title, xlabel=TARGET)
    axes[0].set_ylabel("First weight (Hz/Hz)")
    top.colorbar(mesh, ax=axes, label="Output r_O (Hz)")
    output, change, course = bottom.subplots(1, 3)
    targets = tables.output.x
    ends = [0, 1.1 * targets.max()]
    output.plot(ends, ends, ":", color="black", label="r_O = r_T", zorder=3)
    curves(output, tables.output, xlabel=TARGET, ylabel="Output r_O (Hz)")
    curves(change, tables.weight_change, legend=False, xlabel=TARGET, ylabel=CHANGE)
    curves(course, trace, legend=False, xlabel="Time (s)", ylabel=CHANGE)
    for ax, text in zip((axes[0], output, change, course), "ABCD", strict=True):
        letter(ax, text)
    return fig, (
        "The isolated delta-rule circuit. (A) The output of the first wiring for each target and first"
        " weight, before and after training. (B) The output after training, averaged over first weights."
        f" (C) The change of the I→M weight from a first weight of {trace.first_weight.iloc[0]:g}. (D) That"
        f" change over time, at r_T = {trace.target_hz.iloc[0]:g} Hz. Bars are SEM, {count(trace)} wirings."
    )


DRAWER = Drawer(runs, for_each_circuit("fig06_delta_rule", "Figure 6", learning, plot))
