"""Train, then read the hidden rates for positions along the line. With no data, read them untrained."""

import xarray as xr

from hmpipe.experiments.decoding import LineTest
from hmpipe.experiments.trial import HZ, History, Trial, single


def run(trial: Trial) -> xr.Dataset:
    protocol, machine = trial.spec.protocol.as_a(LineTest), trial.machine()
    history = History(trial, machine)
    history.train_to(0.0 if trial.spec.data is None else 1.0)
    positions, sensory_hz = trial.test_line(protocol.test_samples)
    hidden_hz = (("sample", "unit"), single(machine.recognise(sensory_hz)), HZ)
    record = history.dataset().assign(hidden_hz=hidden_hz)
    return record.assign_coords(position=("sample", positions), unit=trial.hidden)
