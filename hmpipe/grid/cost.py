"""Rough costs of a run, for plans and for jobs' resources. Fitted on one core with AVX-512."""

from dataclasses import dataclass, replace

from hmpipe.config.spec import ComputationalModel, Microcircuit, Plasticity, RunSpec, SpikingModel

NEURON_STEP_S = 1.2e-10
SYNAPSE_SECOND_S = 1.25e-8
PHASE_S = 1.5e-7
RUN_OVERHEAD_S = 0.03
FUSED_START_S = 5
STANDALONE_SLOWDOWN = 25
STANDALONE_BUILD_S = 45
CALIBRATION_SIMULATED_S = 50_000
RUN_BYTES = 9000
SAMPLE_BYTES = 5
WORKER_MB = 450
SYNAPSE_MB = 2e-4


@dataclass(frozen=True)
class Cost:
    seconds: float
    disk_bytes: float
    memory_mb: float = WORKER_MB


def _network(microcircuit: Microcircuit, sensory: int, hidden: int) -> tuple[float, float]:
    """Core-seconds for each simulated second, and the number of synapses."""
    size, p = microcircuit.anatomy.pool_size, microcircuit.anatomy.connection_probability
    within, between = (
        (7 * (sensory + hidden), 4 * sensory * hidden + sensory + hidden) if hidden else (3, 3)
    )
    synapses = size**2 * (within * p.within_unit + between * p.between_layers)
    seconds = (
        6 * size * (sensory + hidden) * NEURON_STEP_S * 1000 / microcircuit.dt_ms
        + synapses * SYNAPSE_SECOND_S
    )
    return seconds * (1 if microcircuit.engine == "fused" else STANDALONE_SLOWDOWN), synapses


def start_seconds(spec: RunSpec) -> float:
    """What a worker spends before its first run of this kind."""
    model = spec.microcircuit or spec.model
    if isinstance(model, Microcircuit | Plasticity) and model.engine == "cpp_standalone":
        return STANDALONE_BUILD_S
    return FUSED_START_S


def calibration_cost(microcircuit: Microcircuit) -> Cost:
    wirings = max(0.2, 16 / microcircuit.anatomy.pool_size)  # relative to the usual number
    per_second, synapses = _network(microcircuit.as_calibrated, 2, 2)
    seconds = FUSED_START_S + per_second * CALIBRATION_SIMULATED_S * wirings
    return Cost(seconds, 0, WORKER_MB + synapses * SYNAPSE_MB)


def pairs_cost(model: Plasticity, pairs: int, simulated_s: float) -> Cost:
    """Of Poisson trains, joined in pairs by a plastic synapse."""
    seconds = 8 * pairs * simulated_s * 1000 / model.dt_ms * NEURON_STEP_S
    if model.engine != "fused":
        seconds *= STANDALONE_SLOWDOWN
    return Cost(RUN_OVERHEAD_S + seconds, RUN_BYTES)


def network_cost(microcircuit: Microcircuit, sensory: int, hidden: int, simulated_s: float) -> Cost:
    per_second, synapses = _network(microcircuit, sensory, hidden)
    seconds = RUN_OVERHEAD_S + per_second * simulated_s
    return Cost(seconds, RUN_BYTES, WORKER_MB + synapses * SYNAPSE_MB)


def machine_cost(spec: RunSpec, trainings: float, tests: float, kept_tests: int) -> Cost:
    """Of its training so many times over, and of tests that last so many training samples."""
    model, disk_bytes = spec.model, RUN_BYTES + SAMPLE_BYTES * kept_tests
    if spec.data is None:
        trainings = 0
    if isinstance(model, ComputationalModel):
        return Cost(RUN_OVERHEAD_S + model.phases * trainings * PHASE_S, disk_bytes)
    assert isinstance(model, SpikingModel) and spec.training is not None
    simulated_s = (spec.training.samples * trainings + tests) * spec.training.sample_ms / 1000
    running = network_cost(model.microcircuit, model.units.sensory, model.units.hidden, simulated_s)
    return replace(running, disk_bytes=disk_bytes)
