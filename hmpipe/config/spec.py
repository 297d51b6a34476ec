"""A run's spec: all that shapes its result, and nothing else."""

from typing import Literal

from hmpipe.config.base import Frozen
from hmpipe.config.circuit import Anatomy, Computational, FirstWeights, Training, Units
from hmpipe.config.data import Distribution, Recorded
from hmpipe.config.equations import Neuron, Rule
from hmpipe.config.mechanisms.base import Mechanism
from hmpipe.config.mechanisms.bias_cancellation import BiasCancellation
from hmpipe.config.mechanisms.homeostasis import Homeostasis
from hmpipe.config.protocol import AnyProtocol, Protocol

EngineName = Literal["fused", "cpp_standalone"]


class Plasticity(Frozen):
    engine: EngineName
    dt_ms: float
    rule: Rule
    tau1_ms: float
    tau2_ms: float | None
    theta_hz: float


class Microcircuit(Frozen):
    """What is calibrated."""

    engine: EngineName
    dt_ms: float
    neuron: Neuron
    rule: Rule
    anatomy: Anatomy
    bias_cancellation: BiasCancellation | None

    @property
    def mechanisms(self) -> tuple[Mechanism, ...]:
        """Those that add equations which act during calibration."""
        return (self.bias_cancellation,) if self.bias_cancellation else ()

    @property
    def as_calibrated(self) -> "Microcircuit":
        """Both engines use one calibration, so that they run the same network. The fast one makes it."""
        return self.model_copy(update={"engine": "fused"})


class SpikingModel(Frozen):
    microcircuit: Microcircuit
    units: Units
    tau2_ms: float | None
    eta: tuple[float, float]  # at the start and at the end of training
    first_weights: FirstWeights
    homeostasis: Homeostasis | None

    @property
    def mechanisms(self) -> tuple[Mechanism, ...]:
        """All that add equations."""
        return self.microcircuit.mechanisms + ((self.homeostasis,) if self.homeostasis else ())


class ComputationalModel(Computational):
    units: Units
    theta_hz: float
    bias_pool_hz: float


class Task(Frozen):
    """What a run is given to do."""

    experiment: str
    protocol: AnyProtocol = Protocol()
    training: Training | None = None
    data: Distribution | None = None
    prior: Distribution | None = None
    prior_scale: float = 1.0

    @property
    def recordings(self) -> list[str]:
        """The digests of the files that it draws from."""
        return [part.digest for part in (self.data, self.prior) if isinstance(part, Recorded)]


class RunSpec(Task):
    seed: int
    model: SpikingModel | ComputationalModel | Plasticity

    @property
    def task(self) -> Task:
        return Task(**{name: value for name, value in self if name in Task.model_fields})

    @property
    def tau2_ms(self) -> float | None:
        return None if isinstance(self.model, ComputationalModel) else self.model.tau2_ms

    @property
    def microcircuit(self) -> Microcircuit | None:
        return self.model.microcircuit if isinstance(self.model, SpikingModel) else None
