"""Decode at checkpoints of one slow training, as it stands and after a branch of extra sleep."""

import xarray as xr

from hmpipe.experiments.sleep import Sleep
from hmpipe.experiments.trial import HZ, History, Trial, single


def run(trial: Trial) -> xr.Dataset:
    protocol, machine = trial.spec.protocol.as_a(Sleep), trial.machine()
    history = History(trial, machine)
    positions, sensory_hz = trial.test_line(protocol.test_samples)
    tests, boost = [], protocol.sleep_eta_factor / protocol.eta_factor
    for progress in protocol.checkpoints:
        history.train_to(progress)
        checkpoint = machine.checkpoint()
        before = machine.recognise(sensory_hz)
        machine.sleep(round(protocol.extra_sleep * machine.samples), boost)
        tests.append([before, machine.recognise(sensory_hz)])
        machine.restore(checkpoint)
    hidden_hz = (("checkpoint", "branch", "sample", "unit"), single(tests), HZ)
    record = history.dataset().assign(hidden_hz=hidden_hz)
    branches = {"checkpoint": list(protocol.checkpoints), "branch": ["trained", "slept"]}
    return record.assign_coords(branches).assign_coords(
        position=("sample", positions), unit=trial.hidden
    )
