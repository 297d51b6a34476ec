"""Time one of the well-known networks on ``fused`` and on stock ``cpp_standalone``."""

import os
import tempfile
from dataclasses import dataclass
from typing import Any

import brian2 as b2

import hmpipe.device  # noqa: F401 (registers the device)
from benchmarks.networks import Standard

REPEATS = 3


@dataclass
class Timing:
    speed: float  # simulated seconds for each CPU second of the loop
    rate_hz: float


def _network(standard: Standard, device: str, **options: Any) -> tuple[Any, Any]:
    b2.set_device(device, **options)
    b2.defaultclock.dt = 0.1 * b2.ms
    b2.seed(0)
    objects = standard.build()
    spikes = b2.SpikeMonitor(objects[0], name="spikes")
    return b2.Network(*objects, spikes), spikes


def _timing(standard: Standard, loops_s: list[float], spikes: Any) -> Timing:
    rate_hz = spikes.num_spikes / len(spikes.source) / standard.duration_s
    return Timing(standard.duration_s / min(loops_s), float(rate_hz))


def on_fused(standard: Standard) -> Timing:
    network, spikes = _network(standard, "fused")
    network.store()
    loops_s = []
    for _ in range(REPEATS):
        network.restore()
        network.run(standard.duration_s * b2.second, namespace={})
        loops_s.append(b2.device._last_run_time)
    return _timing(standard, loops_s, spikes)


def on_stock(standard: Standard) -> Timing:
    b2.prefs.devices.cpp_standalone.extra_make_args_unix = [f"-j{os.cpu_count()}"]
    network, spikes = _network(standard, "cpp_standalone", build_on_run=False)
    network.run(standard.duration_s * b2.second, namespace={})
    with tempfile.TemporaryDirectory() as folder:
        b2.device.build(directory=folder, run=False)
        loops_s = []
        for _ in range(REPEATS):
            b2.device.run(with_output=False)
            loops_s.append(b2.device._last_run_time)
        timing = _timing(standard, loops_s, spikes)
        b2.device.reinit()
    b2.set_device("runtime")
    return timing
