"""Wake-sleep on the spiking circuit.

Awake, the sensory layer is clamped to the data and learns the generative weights. Asleep, the
hidden layer is clamped to the prior and learns the recognition weights. The other layer is free.
"""

import numpy as np

from hmpipe.config.calibration import Calibration
from hmpipe.config.circuit import Training
from hmpipe.config.spec import SpikingModel
from hmpipe.engines.simulation import State
from hmpipe.model.circuit import MEASURED_POOLS, Architecture
from hmpipe.model.constants import BLOCK_SAMPLES
from hmpipe.model.machine import Machine, Sources, first_weights
from hmpipe.model.network import Structure
from hmpipe.model.wired import Observer, WiredNetwork


def annealed(eta: tuple[float, float], progress: np.ndarray) -> np.ndarray:
    """η falls geometrically from its first value to its last."""
    return eta[0] ** (1 - progress) * eta[1] ** progress


class SpikingMachine(Machine):
    def __init__(
        self,
        model: SpikingModel,
        training: Training,
        calibration: Calibration,
        sources: Sources,
        seed: int,
        noise: np.random.Generator,
        observer: Observer | None = None,
    ) -> None:
        self.model, self.training, self.sources = model, training, sources
        self.samples = training.samples
        architecture = Architecture.of(model.microcircuit.anatomy, model.units)
        structure = Structure(
            model.microcircuit, architecture, training.sample_ms, model.mechanisms
        )
        self.network = WiredNetwork(structure, calibration, model.tau2_ms, seed, noise, observer)
        initial = model.first_weights
        self.network.set_weights(first_weights(initial, model.units), initial.bias_hz)
        self._is_sensory = np.arange(architecture.units) < architecture.sensory

    def inputs(self, awake: np.ndarray, sensory_hz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """T rates and which units are clamped, [sample, unit], for a sequence of phases."""
        clamped = awake[:, None] == self._is_sensory
        rate_hz = np.full(clamped.shape, self.network.anatomy.idle_hz)
        rate_hz[np.ix_(awake, self._is_sensory)] = sensory_hz
        rate_hz[np.ix_(~awake, ~self._is_sensory)] = self.sources.prior(int((~awake).sum()))
        return rate_hz, clamped

    def schedule(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """For these samples of training: which are awake, the T rates, and the other inputs."""
        awake = index // self.training.samples_per_phase % 2 == 0
        rate_hz, clamped = self.inputs(awake, self.sources.data(int(awake.sum())))
        eta = annealed(self.model.eta, np.minimum(index / self.samples, 1))[:, None]
        tables = {"clamped": clamped, "eta": eta * clamped}
        for mechanism in self.model.mechanisms:
            tables |= mechanism.schedule(eta / self.model.eta[0] if self.model.eta[0] else eta)
        return awake, rate_hz, tables

    def train(self, samples: int) -> np.ndarray:
        totals = np.zeros((2, len(MEASURED_POOLS), len(self._is_sensory)))
        counts, stop = np.zeros(2), self.trained + samples
        for start in range(self.trained, stop, BLOCK_SAMPLES):
            awake, rate_hz, tables = self.schedule(
                np.arange(start, min(start + BLOCK_SAMPLES, stop))
            )
            rates = self.network.present(rate_hz, **tables)
            phases = np.array([awake, ~awake], float)
            totals += np.einsum(
                "as,psu->apu", phases, np.array([rates[pool] for pool in MEASURED_POOLS])
            )
            counts += phases.sum(1)
        self.trained = stop
        with np.errstate(invalid="ignore"):  # NaN for a phase that these samples did not include
            return totals / counts[:, None, None]

    def _values(
        self, awake: np.ndarray, sensory_hz: np.ndarray, eta: float = 0.0, hold: int = 1
    ) -> np.ndarray:
        """The mean E rates [input, unit], with each input held for some of the network's samples."""
        rate_hz, clamped = self.inputs(awake, sensory_hz)
        total_hz, samples = np.zeros_like(rate_hz), len(awake) * hold
        for start in range(0, samples, BLOCK_SAMPLES):  # All samples at once may not fit in memory.
            rows = np.arange(start, min(start + BLOCK_SAMPLES, samples)) // hold
            rates = self.network.present(
                rate_hz[rows], clamped=clamped[rows], eta=eta * clamped[rows]
            )
            np.add.at(total_hz, rows, rates["E"])
        return total_hz / hold

    def sleep(self, samples: int, eta_factor: float) -> None:
        eta = eta_factor * float(annealed(self.model.eta, np.array(0.5)))
        for start in range(0, samples, BLOCK_SAMPLES):
            asleep = np.zeros(min(BLOCK_SAMPLES, samples - start), bool)
            self._values(asleep, self.sources.data(0), eta)

    # A test opens with one sample that is not kept, in which the last phase dies away.

    def generate(self, samples: int, sample_ms: float) -> np.ndarray:
        hold = max(1, round(sample_ms / self.training.sample_ms))
        asleep = np.zeros(samples + 1, bool)
        return self._values(asleep, self.sources.data(0), hold=hold)[1:, self._is_sensory]

    def recognise(self, sensory_hz: np.ndarray) -> np.ndarray:
        shown = np.vstack([sensory_hz[-1], sensory_hz])
        return self._values(np.ones(len(shown), bool), shown)[1:, ~self._is_sensory]

    def weights(self) -> tuple[np.ndarray, np.ndarray]:
        return self.network.weights()

    def checkpoint(self) -> State:
        return self.network.simulation.checkpoint()

    def restore(self, checkpoint: State) -> None:
        self.network.simulation.restore(checkpoint)

    def summary(self) -> dict[str, float]:
        self.network.check_finite()
        return {
            "loop_seconds": self.network.simulation.loop_seconds,
            "share_at_bound": self.network.share_at_bound(),
        }
