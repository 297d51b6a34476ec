"""The first four phases of a run and a generative test, sample by sample, with its wiring."""

import numpy as np
import xarray as xr

from hmpipe.experiments.trial import HZ, Trial, single
from hmpipe.model.wiring import POOLS, wire

MOST_NEURONS = 32  # of each pool, in the picture of the wiring
MOST_SAMPLES = 1000  # of each phase


def run(trial: Trial) -> xr.Dataset:
    machine = trial.machine()
    per_phase, architecture = machine.training.samples_per_phase, machine.circuit.architecture
    starts, per_phase = per_phase * np.arange(4), min(per_phase, MOST_SAMPLES)
    awake, rate_hz, tables = machine.schedule((starts[:, None] + np.arange(per_phase)).ravel())
    rates = {"T": rate_hz, **machine.circuit.present(rate_hz, **tables)}
    test_hz, clamped = machine.inputs(np.zeros(per_phase, bool), machine.sources.data(0))
    test = {"T": test_hz, **machine.circuit.present(test_hz, clamped=clamped)}

    size = architecture.pool_size
    shown = min(size, MOST_NEURONS)
    synapses = []
    for name, ends in wire(architecture, trial.spec.seed).items():
        (pre_unit, pre), (post_unit, post) = (np.divmod(end, size) for end in ends)
        columns = np.broadcast_arrays(
            POOLS.index(name[0]), pre_unit, pre, POOLS.index(name[1]), post_unit, post
        )
        synapses.append(np.column_stack(columns)[(pre < shown) & (post < shown)])
    fields = [f"{side}_{part}" for side in ("pre", "post") for part in ("pool", "unit", "neuron")]
    return xr.Dataset(
        {
            "rates_hz": (
                ("pool", "sample", "unit"),
                single([np.vstack([rates[p], test[p]]) for p in rates]),
                HZ,
            ),
            "phase": (
                "sample",
                np.concatenate([np.where(awake, 0, 1), np.full(per_phase, 2)]),
                {"meanings": "wake sleep test"},
            ),
            "synapses": (
                ("synapse", "end"),
                np.vstack(synapses).astype(np.int16),
                {"pools": POOLS},
            ),
        },
        {"pool": list(rates), "unit": trial.sensory + trial.hidden, "end": fields},
        {"summary": machine.summary()},
    )
