"""Wake-sleep on the spiking circuit.

Awake, the sensory layer is clamped to the data and learns the generative weights. Asleep, the
hidden layer is clamped to the prior and learns the recognition weights. The other layer is free.
"""

import numpy as np

from hmpipe.config.circuit import Training
from hmpipe.config.spec import SpikingModel
from hmpipe.engines.simulation import State
from hmpipe.model.circuit import Calibration, Circuit
from hmpipe.model.constants import CONSTANTS
from hmpipe.model.machine import MEASURED_POOLS, Machine, Sources, first_weights
from hmpipe.model.network import TABLE_ROWS, Structure
from hmpipe.model.wiring import Architecture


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
    ) -> None:
        self.model, self.training, self.sources = model, training, sources
        self.samples = training.samples
        anatomy, units = model.microcircuit.anatomy, model.units
        architecture = Architecture(
            units.sensory, units.hidden, anatomy.pool_size, anatomy.connection_probability
        )
        homeostatic = model.homeostasis is not None
        structure = Structure(model.microcircuit, architecture, training.sample_ms, homeostatic)
        self.circuit = Circuit(structure, calibration, model.tau2_ms, seed, noise)
        self.circuit.set_weights(
            first_weights(model.first_weights, units), model.first_weights.bias_hz
        )
        self._is_sensory = np.arange(architecture.units) < units.sensory
        if model.homeostasis:
            values = {
                "w_output_unit": calibration.oe,
                "drive_per_hz": calibration.drive_per_hz * 1e-3,
                "clamped_drive": calibration.drive_e * 1e-3,
                "scaling_rate": model.homeostasis.scaling_rate,
                "spread_rate": model.homeostasis.spread_rate,
                "memory": model.homeostasis.memory_samples,
            }
            self.circuit.simulation.set({f"{p}.{k}": x for p in "EI" for k, x in values.items()})

    def inputs(self, awake: np.ndarray, sensory_hz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """T rates and which units are clamped, [sample, unit], for a sequence of phases."""
        clamped = awake[:, None] == self._is_sensory
        rate_hz = np.full(clamped.shape, self.circuit.anatomy.idle_hz)
        rate_hz[np.ix_(awake, self._is_sensory)] = sensory_hz
        rate_hz[np.ix_(~awake, ~self._is_sensory)] = self.sources.prior(int((~awake).sum()))
        return rate_hz, clamped

    def schedule(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """For these samples of training: which are awake, the T rates, and the other inputs."""
        awake = index // self.training.samples_per_phase % 2 == 0
        rate_hz, clamped = self.inputs(awake, self.sources.data(int(awake.sum())))
        eta = annealed(self.model.eta, np.minimum(index / self.samples, 1))[:, None]
        # Homeostasis slows down as η does, and stops with it.
        pace = (
            (eta / self.model.eta[0]) ** CONSTANTS.homeostasis.pace_exponent
            if self.model.eta[0]
            else eta
        )
        return awake, rate_hz, {"clamped": clamped, "eta": eta * clamped, "pace": pace}

    def train(self, samples: int) -> np.ndarray:
        totals = np.zeros((2, len(MEASURED_POOLS), len(self._is_sensory)))
        counts, stop = np.zeros(2), self.trained + samples
        for start in range(self.trained, stop, TABLE_ROWS):
            awake, rate_hz, tables = self.schedule(np.arange(start, min(start + TABLE_ROWS, stop)))
            rates = self.circuit.present(rate_hz, **tables)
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
        for start in range(0, samples, TABLE_ROWS):  # All samples at once may not fit in memory.
            rows = np.arange(start, min(start + TABLE_ROWS, samples)) // hold
            rates = self.circuit.present(
                rate_hz[rows], clamped=clamped[rows], eta=eta * clamped[rows]
            )
            np.add.at(total_hz, rows, rates["E"])
        return total_hz / hold

    def sleep(self, samples: int, eta_factor: float) -> None:
        eta = eta_factor * float(annealed(self.model.eta, np.array(0.5)))
        for start in range(0, samples, TABLE_ROWS):
            asleep = np.zeros(min(TABLE_ROWS, samples - start), bool)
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
        return self.circuit.weights()

    def checkpoint(self) -> State:
        return self.circuit.simulation.checkpoint()

    def restore(self, checkpoint: State) -> None:
        self.circuit.simulation.restore(checkpoint)

    def summary(self) -> dict[str, float]:
        self.circuit.check_finite()
        return {
            "loop_seconds": self.circuit.simulation.loop_seconds,
            "share_at_bound": self.circuit.share_at_bound(),
        }
