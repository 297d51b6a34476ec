"""What a mechanism can do: retune a circuit's parameters, and add equations to it."""

from abc import abstractmethod
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from hmpipe.config.base import Frozen
from hmpipe.config.calibration import Calibration


@dataclass
class Tuning:
    """The mechanisms' joint effect on a model's spec. As it stands here, there is none."""

    extra_excitation: float = 0
    extra_headroom_hz: float = 0
    kernel_stretch: float = 1
    eta_factors: tuple[float, float] = (1, 1)  # at the start and at the end of training
    homeostasis: "Mechanism | None" = None
    bias_cancellation: "Mechanism | None" = None


class Mechanism(Frozen):
    """Its fields are its keys under ``mechanism_strengths``."""

    switches: ClassVar[dict[str, str]]  # its keys under ``mechanisms``, with their meanings
    # Brian2 code for the E and I neurons
    neuron_state: ClassVar[str] = ""
    after_sample: ClassVar[str] = ""
    before_sample: ClassVar[str] = ""
    inputs: ClassVar[tuple[str, ...]] = ()  # variables that are set anew for each sample
    # and for the plastic synapses
    synapse_state: ClassVar[str] = ""
    on_post: ClassVar[str] = ""

    @classmethod
    def chosen(cls, on: Set[str], strengths: Mapping[str, float]) -> Self:
        """From the switches that are on, of which at least one is its own."""
        return cls(**{name: strengths[name] for name in cls.model_fields})

    @abstractmethod
    def tune(self, tuning: Tuning) -> None: ...

    def values(self, calibration: Calibration) -> dict[str, float]:
        """Of its state at the start, in SI units, by ``object.variable``."""
        return {}

    def schedule(self, eta_share: np.ndarray) -> dict[str, np.ndarray]:
        """Its inputs in samples of training whose η is this share of the initial η."""
        return {}
