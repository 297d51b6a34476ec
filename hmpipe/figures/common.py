"""The look of all figures, and the kinds of panel that they share."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH_IN = 7.2  # two journal columns
NAMES = {"bcm": "Spiking BCM", "stdpi": "STDPi", "computational": "Computational"}
COLOURS = {"computational": 2, "bcm": 3, "stdpi": 0}
MARKERS = "os^Dv<>p"
Drawn = tuple[Figure, str]


def set_style(palette: str) -> None:
    settings = {
        "pdf.fonttype": 42,  # editable text, as journals ask
        "text.parse_math": False,  # Users' names are plain text.
        "legend.frameon": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "lines.markersize": 3.5,
        "savefig.dpi": 200,
    }
    sns.set_theme("paper", "ticks", palette, font="DejaVu Sans", font_scale=0.82, rc=settings)


def figure(height_in: float, width_in: float = WIDTH_IN) -> Any:
    return Figure((width_in, height_in), layout="constrained")


def named(name: str) -> str:
    first, comma, rest = name.partition(",")
    return NAMES.get(first, first) + comma + rest


def colour(name: str, position: int = 0) -> Any:
    palette = sns.color_palette()
    return palette[COLOURS.get(name, (4, 1, 9, 5, 7, 8, 6)[position % 7]) % len(palette)]


def letter(ax: Axes, text: str) -> None:
    ax.annotate(text, (0, 1), (-24, 5), "axes fraction", "offset points", weight="bold", size=10)


def count(rows: pd.DataFrame) -> str:
    low, high = int(rows.n.min()), int(rows.n.max())
    return f"n = {low}" if low == high else f"n = {low} to {high}"


def curves(
    ax: Axes, rows: pd.DataFrame, marked: bool = True, legend: bool = True, **labels: Any
) -> None:
    """A line for each series, with error bars where the rows have them."""
    for position, (name, line) in enumerate(rows.groupby("series", sort=False)):
        line = line.sort_values("x") if pd.api.types.is_numeric_dtype(line.x) else line
        x, y, bars = line.x.to_numpy(), line.y.to_numpy(), None
        if "low" in line and line.low.notna().any():
            bars = np.array([y - line.low, line.high - y])
        marker = MARKERS[position % len(MARKERS)] if marked else ""
        shade, label = colour(str(name), position), named(str(name))
        ax.errorbar(x, y, bars, marker=marker, color=shade, label=label, elinewidth=0.8)
    ax.set(**labels)
    if legend and rows.series.ne("").any():
        ax.legend()


def heat(ax: Axes, rows: pd.DataFrame, cmap: str = "rocket_r", **scale: Any) -> Any:
    values = rows.pivot(index="y", columns="x", values="value")
    x, y = values.columns.to_numpy(float), values.index.to_numpy(float)
    return ax.pcolormesh(x, y, values.to_numpy(float), cmap=cmap, rasterized=True, **scale)


def density(ax: Axes, rows: pd.DataFrame) -> None:
    heat(ax, rows, sns.color_palette("blend:#ffffff,#4c9fc4,#0b1f3a", as_cmap=True), vmin=0)
    ax.set_aspect("equal")
    ax.spines[:].set_visible(True)


def line_of_positions(ax: Axes, rows: pd.DataFrame, layer: str, title: str) -> None:
    dots = ax.scatter(rows.x, rows.y, c=rows.value, s=8, cmap="viridis")
    ax.set(xlim=(0, 60), ylim=(0, 60), aspect="equal")
    ax.set(xlabel=f"{layer}0 (Hz)", ylabel=f"{layer}1 (Hz)", title=title)
    beside = ax.inset_axes((1.05, 0, 0.05, 1))
    ax.figure.colorbar(dots, cax=beside, label="Position C", ticks=[-1, 0, 1])


def _tick_label(value: float) -> str:
    return f"1/{1 / value:g}" if 0.01 < value < 1 and (1 / value).is_integer() else f"{value:g}"


def log_axis(ax: Axes, ticks: Any) -> None:
    ax.set_xscale("log")
    ax.set_xticks(ticks, [_tick_label(float(tick)) for tick in ticks])
    ax.xaxis.set_minor_locator(mpl.ticker.NullLocator())
