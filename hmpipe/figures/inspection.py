"""A look inside one run."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from hmpipe.datasets.bins import histogram
from hmpipe.figures.common import figure

BIN_S = 0.05


def _raster(raster: Any, rates: Any, spikes: xr.Dataset) -> None:
    size, pools, (start, stop) = spikes.pool_size, spikes.pools, spikes.window_s
    edges = np.arange(start, stop + BIN_S / 2, BIN_S)
    for position, pool in enumerate(pools):
        own, shade = spikes.isel(spike=spikes.pool.values == pool), f"C{position}"
        heights = position + own.neuron / spikes.neurons
        raster.plot(own.time_s, heights, ".", ms=1, mew=0, color=shade, rasterized=True)
        for ax, unit in zip(rates, spikes.shown_units.values(), strict=True):
            counts, _ = np.histogram(own.time_s[own.neuron // size == unit], edges)
            if pool in "TMOE":
                ax.stairs(counts / size / BIN_S, edges, baseline=None, color=shade, label=pool)
    raster.set_yticks(np.arange(len(pools)) + 0.5, list(pools))
    raster.set(ylim=(len(pools), 0), ylabel="Pool (all units)", title=spikes.attrs["title"])
    for ax, name in zip(rates, spikes.attrs["shown_units"], strict=False):
        ax.set_ylabel(f"{name} (Hz)")
    rates[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
    rates[-1].set(xlabel="Time in the block (s)", xlim=(start, stop))
    if spikes.switch_s:
        for ax in (raster, *rates):
            ax.axvline(spikes.switch_s, color="black", linestyle="--", linewidth=0.8)


def _weights(ax: Any, run: xr.Dataset) -> None:
    if "weights" in run:
        for target in run.target.values:
            for source in (s for s in run.source.values if s[0] != target[0]):
                line, weight = run.weights.sel(target=target, source=source), f"{source}→{target}"
                ax.plot(run.progress, line, "-" if target[0] == "y" else "--", label=weight)
        ax.set(xlabel="Share of training done", ylabel="Net weight (Hz/Hz)")
        if len(ax.lines) <= 8:
            ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    elif "weight_trace" in run:
        ax.plot(run.time_s, run.weight_trace)
        ax.set(xlabel="Time (s)", ylabel="I→M weight (Hz/Hz)")
    elif "kernel_hz" in run:
        ax.plot(run.lag_ms, run.kernel_hz)
        ax.set(xlabel="Time since a spike (ms)", ylabel="Kernel (Hz)")
    else:
        ax.axis("off")


def _outcome(ax: Any, run: xr.Dataset) -> None:
    if "samples_hz" in run:
        ax.imshow(
            histogram(run.samples_hz.values, 20).T, "Blues", origin="lower", extent=(0, 60, 0, 60)
        )
        ax.set(xlabel="y0 (Hz)", ylabel="y1 (Hz)", title="Learned distribution")
    elif "hidden_hz" in run:
        hidden = run.hidden_hz.values.reshape(-1, *run.hidden_hz.shape[-2:])[-1]
        ax.plot(run.position, hidden[:, :2], ".", markersize=2, label=["x0", "x1"])
        ax.set(xlabel="Position C", ylabel="Hidden rate (Hz)", title="Learned recognition")
        ax.legend()
    elif "after_hz" in run:
        ax.plot(run.target_hz, run.after_hz, ".", color="black")
        ax.set(xlabel="Target r_T (Hz)", ylabel="Output r_O (Hz)")
    else:
        ax.axis("off")


def inspection(run: xr.Dataset, spikes: xr.Dataset | None) -> Figure:
    fig = figure(2.8 if spikes is None else 8)
    bottom = fig
    if spikes is not None:
        top, bottom = fig.subfigures(2, 1, height_ratios=[2.2, 1])
        shown = len(spikes.attrs["shown_units"])
        raster, *rates = top.subplots(1 + shown, 1, sharex=True, height_ratios=[3] + [1] * shown)
        _raster(raster, rates, spikes)
    weights, outcome = bottom.subplots(1, 2)
    _weights(weights, run)
    _outcome(outcome, run)
    return fig
