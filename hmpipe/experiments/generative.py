"""Train on a dataset, then sample the generative model. With no dataset, sample it untrained."""

import xarray as xr

from hmpipe.experiments.bench import HZ, Bench, History, single


def run(bench: Bench) -> xr.Dataset:
    protocol, machine = bench.spec.protocol, bench.machine()
    history = History(bench, machine)
    history.train_to(0.0 if bench.spec.data is None else 1.0)
    samples = single(machine.generate(protocol["test_samples"], protocol["test_sample_ms"]))
    record = history.dataset().assign(samples_hz=(("sample", "unit"), samples, HZ))
    return record.assign_coords(unit=bench.sensory)
