"""One wired network with calibrated weights, to which samples of input can be presented."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hmpipe.engines import engine_for
from hmpipe.engines.simulation import Simulation
from hmpipe.model.constants import CONSTANTS
from hmpipe.model.equations import kernel_values
from hmpipe.model.network import TABLE_ROWS, Structure, build
from hmpipe.model.wiring import PLASTIC, wire


@dataclass(frozen=True)
class Calibration:
    """Summed weights that have a gain of 1 Hz per Hz, and drives in mV that set the offsets."""

    te: float
    oe: float
    tm: float
    im: float
    to: float
    mo: float
    drive_e: float
    drive_m: float
    drive_o: float
    drive_per_hz: float = 0.0  # of E and I
    excess_hz: float = 0.0  # how far above θ the rule leaves M
    cancel_im_hz: float = 0.0
    cancel_bm_hz: float = 0.0


class Circuit:
    # Called before each block with the circuit, its number of samples and its seed.
    observer: Callable[["Circuit", int, int], None] | None = None

    def __init__(
        self,
        structure: Structure,
        calibration: Calibration,
        tau2_ms: float | None,
        seed: int,
        noise: np.random.Generator,
    ) -> None:
        self.structure, self.calibration, self.noise = structure, calibration, noise
        self.architecture, self.anatomy = structure.architecture, structure.microcircuit.anatomy
        self.simulation = Simulation(engine_for(structure.microcircuit.engine, build, structure))
        for name, (pre, post) in wire(self.architecture, seed).items():
            self.simulation.set({f"{name}._synaptic_pre": pre, f"{name}._synaptic_post": post})
        for pool in "BMI":
            self.simulation.set(
                kernel_values(pool, self.anatomy.tau1_ms, tau2_ms, structure.microcircuit.dt_ms)
            )
        self._sources, self._targets = np.array(self.architecture.unit_pairs("IM")).T
        # The fixed excitation is stated for two inputs. More inputs share the same total.
        inputs = np.maximum(np.bincount(self._targets), CONSTANTS.reference_inputs)
        self._excitation = self.anatomy.fixed_excitation * CONSTANTS.reference_inputs / inputs
        self._set_fixed_values()

    def _set_fixed_values(self) -> None:
        c, size = self.calibration, self.architecture.pool_size
        values: dict[str, ArrayLike] = {
            "B.rate": self.anatomy.bias_pool_hz,
            "M.w_target": c.tm,
            "M.w_lateral": np.repeat(self._excitation * c.tm, size),
            "M.drive": c.drive_m * 1e-3,
            "IM.cancel": c.cancel_im_hz,
            "BM.cancel": c.cancel_bm_hz,
            "O.w_target": c.to,
            "O.w_mismatch": c.mo,
            "O.drive": c.drive_o * 1e-3,
        }
        value = {"w_target": c.te, "w_output": c.oe, "drive": c.drive_e * 1e-3}
        if not self.architecture.isolated:
            values |= {f"{pool}.{name}": x for pool in "EI" for name, x in value.items()}
        self.simulation.set(values)

    def set_weights(self, weights: np.ndarray, bias_hz: ArrayLike) -> None:
        """Set the plastic synapses to net weights [target unit, source unit] and to biases."""
        inhibition = weights[self._targets, self._sources] + self._excitation[self._targets]
        bias = (np.asarray(bias_hz) + self.anatomy.bias_headroom_hz) / self.anatomy.bias_pool_hz
        for name, gain in (("IM", inhibition), ("BM", np.broadcast_to(bias, len(weights)))):
            each = np.repeat(gain.clip(0), self.architecture.synapses_per_pair(name))
            self.simulation.set({f"{name}.w": each * self.calibration.im})

    def _synaptic_weights(self, name: str) -> np.ndarray:
        """A row for each pair of units."""
        return self.simulation.values[f"{name}.w"].reshape(
            -1, self.architecture.synapses_per_pair(name)
        )

    def weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean net weights [target unit, source unit] in Hz per Hz, and biases in Hz."""
        inhibition, bias = (
            self._synaptic_weights(n).mean(1) / self.calibration.im for n in PLASTIC
        )
        net = np.zeros((self.architecture.units,) * 2)
        net[self._targets, self._sources] = inhibition - self._excitation[self._targets]
        return net, bias * self.anatomy.bias_pool_hz - self.anatomy.bias_headroom_hz

    def share_at_bound(self) -> float:
        """In the plastic projection where it is largest, the share of weights at a bound."""
        limit = CONSTANTS.largest_weight * self.structure.microcircuit.neuron.weight_guess
        near = CONSTANTS.near_bound * self.calibration.im
        weights = [self._synaptic_weights(name) for name in PLASTIC]
        return max(float(((w < near) | (w > limit - near)).mean(1).max()) for w in weights)

    def present(self, rate_hz: np.ndarray, **tables: ArrayLike) -> dict[str, np.ndarray]:
        """Simulate a sample for each row of T rates. Returns each pool's rates [sample, unit].

        ``clamped``, ``eta`` and ``pace`` are broadcast to the same shape, and are 0 if not given.
        """
        given = {f"{name}_table": values for name, values in {**tables, "rate": rate_hz}.items()}
        inputs = {
            name: np.broadcast_to(given.get(name, 0.0), rate_hz.shape)
            for name in self.simulation.engine.blueprint.tables
        }
        blocks = [
            self._block({name: rows[start : start + TABLE_ROWS] for name, rows in inputs.items()})
            for start in range(0, len(rate_hz), TABLE_ROWS)
        ]
        return dict(zip(self.structure.counted, np.concatenate(blocks, axis=1), strict=True))

    def _block(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        count, sample_s = len(inputs["rate_table"]), self.structure.sample_ms / 1000
        for name, rows in inputs.items():
            table = np.zeros((TABLE_ROWS, rows.shape[1]))
            table[:count] = rows
            self.simulation.set({name: table})
        self.simulation.set({f"{pool}.input_row": 0 for pool in "TMEI"})
        seed = int(self.noise.integers(2**31))
        if Circuit.observer:
            Circuit.observer(self, count, seed)
        recorded = self.simulation.run(count * sample_s, seed)
        # A monitor sees each sample's count as the next one starts. The last is still in the pool.
        counts = np.array(
            [
                np.vstack(
                    [recorded[f"{p}_counts.spikes"][1:], self.simulation.values[f"{p}.spikes"]]
                )
                for p in self.structure.counted
            ]
        )
        size = self.architecture.pool_size
        per_pool = counts.reshape(-1, size) @ np.ones(size, counts.dtype)
        return per_pool.reshape(len(counts), count, -1) / (size * sample_s)

    def check_finite(self) -> None:
        for name, values in self.simulation.values.items():
            if not np.isfinite(values).all():
                raise FloatingPointError(f"{name} is no longer finite")
