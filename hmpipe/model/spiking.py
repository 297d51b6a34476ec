"""Wake-sleep on the spiking circuit.

Awake, the sensory layer is clamped to the data and learns the generative weights. Asleep, the
hidden layer is clamped to the prior and learns the recognition weights. The other layer is free.
"""

import numpy as np

from hmpipe.config.circuit import Training
from hmpipe.config.spec import SpikingModel
from hmpipe.engines.base import State
from hmpipe.model.circuit import Calibration, Circuit
from hmpipe.model.machine import MEASURED_POOLS, Machine, Sources, first_weights
from hmpipe.model.network import TABLE_ROWS, Structure
from hmpipe.model.wiring import Architecture

PACE_EXPONENT = 0.7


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
        anatomy, units = model.tissue.anatomy, model.units
        architecture = Architecture(
            units.sensory, units.hidden, anatomy.pool_size, anatomy.connection_probability
        )
        homeostatic = model.homeostasis is not None
        structure = Structure(model.tissue, architecture, training.sample_ms, homeostatic)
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
            self.circuit.engine.set({f"{p}.{k}": x for p in "EI" for k, x in values.items()})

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
        eta = annealed(self.model.eta, index / self.samples)[:, None]
        # Homeostasis slows down as η does, and stops with it.
        pace = (eta / self.model.eta[0]) ** PACE_EXPONENT if self.model.eta[0] else eta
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

    def _asleep(self, samples: int, eta: float, hold: int = 1) -> np.ndarray:
        """The E rates. Each draw from the prior is held for some of the network's samples."""
        drawn = self.inputs(np.zeros(samples, bool), self.sources.data(0))
        rate_hz, clamped = (rows.repeat(hold, axis=0) for rows in drawn)
        rates = self.circuit.present(rate_hz, clamped=clamped, eta=eta * clamped)["E"]
        return rates.reshape(samples, hold, -1).mean(1)

    def sleep(self, samples: int, eta_factor: float) -> None:
        eta = eta_factor * float(annealed(self.model.eta, np.array(0.5)))
        for start in range(0, samples, TABLE_ROWS):
            self._asleep(min(TABLE_ROWS, samples - start), eta)

    # A test opens with one sample that is not kept, in which the last phase dies away.

    def generate(self, samples: int, sample_ms: float) -> np.ndarray:
        hold = max(1, round(sample_ms / self.training.sample_ms))
        return self._asleep(samples + 1, 0.0, hold)[1:, self._is_sensory]

    def recognise(self, sensory_hz: np.ndarray) -> np.ndarray:
        shown = np.vstack([sensory_hz[-1], sensory_hz])
        rate_hz, clamped = self.inputs(np.ones(len(shown), bool), shown)
        return self.circuit.present(rate_hz, clamped=clamped)["E"][1:, ~self._is_sensory]

    def weights(self) -> tuple[np.ndarray, np.ndarray]:
        return self.circuit.weights()

    def checkpoint(self) -> State:
        return self.circuit.engine.state()

    def restore(self, checkpoint: State) -> None:
        self.circuit.engine.set(checkpoint)

    def summary(self) -> dict[str, float]:
        self.circuit.check_finite()
        return {
            "loop_seconds": self.circuit.loop_seconds,
            "share_at_bound": self.circuit.share_at_bound(),
        }
