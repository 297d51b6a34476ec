"""Train on a dataset, then sample the generative model. With no dataset, sample it untrained."""

import xarray as xr

from hmpipe.experiments.generative import Generative
from hmpipe.experiments.trial import HZ, History, Trial, single


def run(trial: Trial) -> xr.Dataset:
    protocol, machine = trial.spec.protocol.as_a(Generative), trial.machine()
    history = History(trial, machine)
    history.train_to(0.0 if trial.spec.data is None else 1.0)
    samples = single(machine.generate(protocol.test_samples, protocol.test_sample_ms))
    record = history.dataset().assign(samples_hz=(("sample", "unit"), samples, HZ))
    return record.assign_coords(unit=trial.sensory)
