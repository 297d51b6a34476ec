"""The spiking Helmholtz machine as a Brian2 network. This is the only statement of the circuit.

Each unit has six pools, and each kind of pool is one group:

    T  Poisson; the data or the prior, or a steady rate when idle
    B  Poisson; carries the bias
    M  θ + T − prediction, where the prediction is plastic inhibition less fixed excitation
    O  θ + T − M, which is the prediction
    E, I  the unit's value: T while it is clamped, and O while it is free

The network has the right shape and no values. Wiring, weights and inputs are set for each run.
"""

from dataclasses import dataclass
from typing import Any

import brian2 as b2
import numpy as np

from hmpipe.config.spec import Microcircuit
from hmpipe.engines.base import Blueprint
from hmpipe.model import homeostasis
from hmpipe.model.constants import CONSTANTS
from hmpipe.model.equations import constants, neuron_group, plasticity, poisson_group
from hmpipe.model.machine import MEASURED_POOLS
from hmpipe.model.wiring import PLASTIC, Architecture, wire

TABLE_ROWS = 500  # samples of input that the network holds at a time

# Time runs on, while the tables are filled anew for each block. So a pool counts its way down them.
UNIT = "unit : integer (constant)\ninput_row : integer\n"
NEXT_ROW = "\ninput_row += 1"
POISSON = UNIT + "rate : Hz"
# Fixed synapses of one projection onto a neuron are equally strong, so the neuron holds the weight.
MISMATCH = UNIT + "w_target : 1\nw_lateral : 1\neta : second**2"
OUTPUT = "w_target : 1\nw_mismatch : 1"
VALUE = UNIT + "w_target : 1\nw_output : 1\nclamped : 1"

# Weights are summed over a pool. One synapse's share is 1/(mean in-degree).
ON_SPIKE = {
    "TM": "g_e_post += share*w_target_post",
    "TO": "g_e_post += share*w_target_post",
    "MO": "g_i_post += share*w_mismatch_post",
    "TE": "g_e_post += share*w_target_post*clamped_post",
    "TI": "g_e_post += share*w_target_post*clamped_post",
    "OE": "g_e_post += share*w_output_post*(1 - clamped_post)",
    "OI": "g_e_post += share*w_output_post*(1 - clamped_post)",
    "EM": "g_e_post += share*w_lateral_post",
    "IM": "g_i_post += share*w",
    "BM": "g_i_post += share*w",
}
# A presynaptic spike makes its target less likely to fire, which biases a rule by an amount that
# grows with the weight. Our addition, not the paper's, offsets that.
CANCEL_BIAS = "\nw += eta*cancel*w*estimate_pre"


@dataclass(frozen=True)
class Structure:
    """What decides the network's shape and code. Runs that agree on it share one build."""

    microcircuit: Microcircuit
    architecture: Architecture
    sample_ms: float
    homeostatic: bool = False
    rows: int = TABLE_ROWS
    watched: bool = False  # with monitors on every spike

    @property
    def counted(self) -> str:
        """The pools whose rates are measured."""
        return "MO" if self.architecture.isolated else MEASURED_POOLS


def build(structure: Structure) -> Blueprint:
    microcircuit, architecture = structure.microcircuit, structure.architecture
    clock = b2.Clock(microcircuit.dt_ms * b2.ms, name="step_clock")
    sample_clock = b2.Clock(structure.sample_ms * b2.ms, name="sample_clock")
    names = ["rate_table", "eta_table"] + ["clamped_table"] * (not architecture.isolated)
    tables = {
        name: b2.TimedArray(
            np.zeros((structure.rows, architecture.units)), sample_clock.dt, name=name
        )
        for name in names + ["pace_table"] * structure.homeostatic
    }
    namespace = {
        **constants(microcircuit.neuron, microcircuit.dt_ms),
        **constants(microcircuit.rule, microcircuit.dt_ms),
        **tables,
        "theta": microcircuit.anatomy.theta_hz * b2.Hz,
        "sample": sample_clock.dt,
        "w_max": CONSTANTS.largest_weight * microcircuit.neuron.weight_guess,
    }
    pools = _pools(structure, clock, namespace)
    for name, code in _each_sample(structure).items():
        pools[name].run_regularly(code, clock=sample_clock, name=f"{name}_each_sample")
    monitors = [
        b2.StateMonitor(pools[p], "spikes", True, clock=sample_clock, order=-1, name=f"{p}_counts")
        for p in structure.counted
    ]
    if structure.watched:
        monitors += [b2.SpikeMonitor(pool, name=f"{p}_spikes") for p, pool in pools.items()]
    synapses = _synapses(structure, pools, clock, namespace)
    return Blueprint(b2.Network(*pools.values(), *synapses, *monitors, name="machine"), tables)


def _pools(structure: Structure, clock: Any, namespace: dict[str, Any]) -> dict[str, Any]:
    architecture, microcircuit = structure.architecture, structure.microcircuit
    neuron, rule = microcircuit.neuron, microcircuit.rule
    size = architecture.units * architecture.pool_size
    pools = {
        "T": poisson_group("T", size, POISSON, None, clock, namespace),
        "B": poisson_group("B", size, POISSON, rule, clock, namespace),
        "M": neuron_group("M", size, neuron, MISMATCH, rule, clock, namespace, learns=True),
        "O": neuron_group("O", size, neuron, OUTPUT, None, clock, namespace),
    }
    value = VALUE + homeostasis.STATE * structure.homeostatic
    for name, traces in (("E", None), ("I", rule)):
        if architecture.isolated:
            pools[name] = poisson_group(name, size, POISSON, traces, clock, namespace)
        else:
            pools[name] = neuron_group(
                name, size, neuron, value, traces, clock, namespace, inhibited=False
            )
    for name in "TBMEI":
        pools[name].unit = np.arange(size) // architecture.pool_size
    return pools


def _each_sample(structure: Structure) -> dict[str, str]:
    """At the start of a sample: new input, the wake/sleep switches, and a new spike count."""
    code = {
        "T": "rate = rate_table((input_row + 0.5)*sample, unit)*Hz" + NEXT_ROW,
        "M": "eta = eta_table((input_row + 0.5)*sample, unit)*second**2\nspikes = 0" + NEXT_ROW,
        "O": "spikes = 0",
    }
    switch = "clamped = clamped_table((input_row + 0.5)*sample, unit)\nspikes = 0"
    if structure.homeostatic:
        switch = homeostasis.AFTER_SAMPLE + switch + homeostasis.BEFORE_SAMPLE
    switch += NEXT_ROW
    return code if structure.architecture.isolated else code | {"E": switch, "I": switch}


def _synapses(
    structure: Structure, pools: dict[str, Any], clock: Any, namespace: dict[str, Any]
) -> list[Any]:
    microcircuit, made = structure.microcircuit, []
    learning = {
        "model": "w : 1\ncancel : Hz (shared, constant)",
        "on_post": plasticity(
            microcircuit.rule.on_post + CANCEL_BIAS * (microcircuit.cancellation > 0)
        )
        or None,
        "on_event": {"pre": "spike", "post": "learning_spike"},
    }
    for name, (pre, post) in wire(structure.architecture, seed=0).items():
        plastic = name in PLASTIC
        synapses = b2.Synapses(
            pools[name[0]],
            pools[name[1]],
            on_pre=ON_SPIKE[name] + f"\n{plasticity(microcircuit.rule.on_pre)}" * plastic,
            **(learning if plastic else {}),
            clock=clock,
            namespace=namespace | {"share": 1 / structure.architecture.mean_in_degree(name)},
            name=name,
        )
        synapses.connect(i=pre, j=post)
        made.append(synapses)
    return made
