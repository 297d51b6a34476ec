"""Rough costs of a run, for plans and for jobs' resources. Fitted on one core with AVX-512."""

from dataclasses import dataclass

from hmpipe.config.spec import ComputationalModel, Plasticity, RunSpec, Tissue

NEURON_STEP_S = 1.2e-10
SYNAPSE_SECOND_S = 1.25e-8
PHASE_S = 1.5e-7
RUN_OVERHEAD_S = 0.03
FUSED_START_S = 5
STANDALONE_SLOWDOWN = 25
STANDALONE_BUILD_S = 45
CALIBRATION_SIMULATED_S = 50_000
WORKER_MB = 450
SYNAPSE_MB = 2e-4


@dataclass(frozen=True)
class Cost:
    seconds: float
    disk_bytes: float
    memory_mb: float = WORKER_MB


def _network(tissue: Tissue, sensory: int, hidden: int) -> tuple[float, float]:
    """Core-seconds for each simulated second, and the number of synapses."""
    size, p = tissue.anatomy.pool_size, tissue.anatomy.connection_probability
    within, between = (
        (7 * (sensory + hidden), 4 * sensory * hidden + sensory + hidden) if hidden else (3, 3)
    )
    synapses = size**2 * (within * p.within_unit + between * p.between_layers)
    seconds = (
        6 * size * (sensory + hidden) * NEURON_STEP_S * 1000 / tissue.dt_ms
        + synapses * SYNAPSE_SECOND_S
    )
    return seconds * (1 if tissue.engine == "fused" else STANDALONE_SLOWDOWN), synapses


def start_seconds(spec: RunSpec) -> float:
    """What a worker spends before its first run of this kind."""
    model = spec.tissue or spec.model
    return STANDALONE_BUILD_S if getattr(model, "engine", "") == "cpp_standalone" else FUSED_START_S


def calibration_cost(tissue: Tissue) -> Cost:
    wirings = max(0.2, 16 / tissue.anatomy.pool_size)  # relative to the usual number
    per_second, synapses = _network(tissue.as_calibrated, 2, 2)
    seconds = FUSED_START_S + per_second * CALIBRATION_SIMULATED_S * wirings
    return Cost(seconds, 0, WORKER_MB + synapses * SYNAPSE_MB)


def cost(spec: RunSpec) -> Cost:
    model, protocol = spec.model, spec.protocol
    tests = protocol.get("test_samples", 0)
    disk = 9000 + 5 * tests * (spec.experiment != "sleep")
    if isinstance(model, Plasticity):
        neurons = 4 * len(protocol["pre_hz"]) * len(protocol["post_hz"])
        steps = protocol["duration_s"] * 1000 / model.dt_ms
        slowdown = 1 if model.engine == "fused" else STANDALONE_SLOWDOWN
        return Cost(RUN_OVERHEAD_S + 4 * neurons * steps * NEURON_STEP_S * slowdown, disk)
    if spec.training and "test_sample_ms" in protocol:
        tests *= max(1, protocol["test_sample_ms"] / spec.training.sample_ms)
    length = 0.0 if spec.data is None else 1.0
    if spec.experiment == "sleep":
        length += len(protocol["checkpoints"]) * protocol["extra_sleep"]
        tests *= 2 * len(protocol["checkpoints"])
    if isinstance(model, ComputationalModel):
        return Cost(RUN_OVERHEAD_S + model.phases * length * PHASE_S, disk)
    if spec.training is None:
        per_second, synapses = _network(model.tissue, 1, 0)
        trials = len(protocol["targets_hz"]) * len(protocol["first_weights"])
        simulated_s = 1.2 * trials * (protocol["duration_s"] + 2 * protocol["measure_s"])
    else:
        per_second, synapses = _network(model.tissue, model.units.sensory, model.units.hidden)
        samples = spec.training.samples * length * (spec.experiment != "diagrams") + tests
        simulated_s = samples * spec.training.sample_ms / 1000
    return Cost(RUN_OVERHEAD_S + per_second * simulated_s, disk, WORKER_MB + synapses * SYNAPSE_MB)
