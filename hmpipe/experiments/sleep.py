"""Decode at checkpoints of one slow training, as it stands and after a branch of extra sleep."""

import xarray as xr

from hmpipe.experiments.bench import HZ, Bench, History, single


def run(bench: Bench) -> xr.Dataset:
    protocol, machine = bench.spec.protocol, bench.machine()
    history = History(bench, machine)
    positions, sensory_hz = bench.test_line()
    tests, boost = [], protocol["sleep_eta_factor"] / protocol["eta_factor"]
    for progress in protocol["checkpoints"]:
        history.train_to(progress)
        checkpoint = machine.checkpoint()
        before = machine.recognise(sensory_hz)
        machine.sleep(round(protocol["extra_sleep"] * machine.samples), boost)
        tests.append([before, machine.recognise(sensory_hz)])
        machine.restore(checkpoint)
    hidden_hz = (("checkpoint", "branch", "sample", "unit"), single(tests), HZ)
    return (
        history.dataset()
        .assign(hidden_hz=hidden_hz)
        .assign_coords(
            checkpoint=list(protocol["checkpoints"]),
            branch=["trained", "slept"],
            position=("sample", positions),
            unit=bench.hidden,
        )
    )
