"""One wired network with calibrated weights, to which samples of input can be presented."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from hmpipe.config.calibration import Calibration
from hmpipe.engines import engine_for
from hmpipe.engines.simulation import Simulation
from hmpipe.model.circuit import ESTIMATING_POOLS, PLASTIC, PROJECTIONS, VALUE_POOLS, Projection
from hmpipe.model.constants import BLOCK_SAMPLES, CONSTANTS
from hmpipe.model.equations import kernel_values
from hmpipe.model.network import Structure, build
from hmpipe.model.wiring import wire

FROM_INHIBITION, FROM_BIAS = PROJECTIONS["IM"], PROJECTIONS["BM"]
Rates = dict[str, np.ndarray]  # in Hz, by pool
# Called before each block with the network, the block's number of samples and its seed.
Observer = Callable[["WiredNetwork", int, int], None]


class WiredNetwork:
    def __init__(
        self,
        structure: Structure,
        calibration: Calibration,
        tau2_ms: float | None,
        seed: int,
        noise: np.random.Generator,
        observer: Observer | None = None,
    ) -> None:
        self.structure, self.calibration = structure, calibration
        self._noise, self._observer, microcircuit = noise, observer, structure.microcircuit
        self.architecture, self.anatomy = structure.architecture, microcircuit.anatomy
        self.simulation = Simulation(engine_for(microcircuit.engine, build, structure))
        for projection, (pre, post) in wire(self.architecture, seed).items():
            name = projection.name
            self.simulation.set({f"{name}._synaptic_pre": pre, f"{name}._synaptic_post": post})
        for pool in ESTIMATING_POOLS:
            self.simulation.set(
                kernel_values(pool, self.anatomy.tau1_ms, tau2_ms, microcircuit.dt_ms)
            )
        self._sources, self._targets = np.array(self.architecture.unit_pairs(FROM_INHIBITION)).T
        # The fixed excitation is stated for two inputs. More inputs share the same total.
        inputs = np.maximum(np.bincount(self._targets), CONSTANTS.reference_inputs)
        self._excitation = self.anatomy.fixed_excitation * CONSTANTS.reference_inputs / inputs
        self._set_fixed_values()

    def _set_fixed_values(self) -> None:
        fitted, size = self.calibration, self.architecture.pool_size
        values: dict[str, ArrayLike] = {
            "B.rate": self.anatomy.bias_pool_hz,
            "M.w_target": fitted.target_to_mismatch,
            "M.w_lateral": np.repeat(self._excitation * fitted.target_to_mismatch, size),
            "M.drive": fitted.mismatch_drive_mv * 1e-3,
            "O.w_target": fitted.target_to_output,
            "O.w_mismatch": fitted.mismatch_to_output,
            "O.drive": fitted.output_drive_mv * 1e-3,
        }
        for pool in () if self.architecture.isolated else VALUE_POOLS:
            values[f"{pool}.w_target"] = fitted.target_to_value
            values[f"{pool}.w_output"] = fitted.output_to_value
            values[f"{pool}.drive"] = fitted.value_drive_mv * 1e-3
        for mechanism in self.structure.mechanisms:
            values.update(mechanism.values(fitted))
        self.simulation.set(values)

    def set_weights(self, weights: np.ndarray, bias_hz: ArrayLike) -> None:
        """Set the plastic synapses to net weights [target unit, source unit] and to biases."""
        inhibition = weights[self._targets, self._sources] + self._excitation[self._targets]
        bias = (np.asarray(bias_hz) + self.anatomy.bias_headroom_hz) / self.anatomy.bias_pool_hz
        gains = {FROM_INHIBITION: inhibition, FROM_BIAS: np.broadcast_to(bias, len(weights))}
        for projection, gain in gains.items():
            each = np.repeat(gain.clip(0), self.architecture.synapses_per_pair(projection))
            self.simulation.set(
                {f"{projection.name}.w": each * self.calibration.inhibition_to_mismatch}
            )

    def _synaptic_weights(self, projection: Projection) -> np.ndarray:
        """A row for each pair of units."""
        return self.simulation.values[f"{projection.name}.w"].reshape(
            -1, self.architecture.synapses_per_pair(projection)
        )

    def weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean net weights [target unit, source unit] in Hz per Hz, and biases in Hz."""
        inhibition, bias = (
            self._synaptic_weights(projection).mean(1) / self.calibration.inhibition_to_mismatch
            for projection in (FROM_INHIBITION, FROM_BIAS)
        )
        net = np.zeros((self.architecture.units,) * 2)
        net[self._targets, self._sources] = inhibition - self._excitation[self._targets]
        return net, bias * self.anatomy.bias_pool_hz - self.anatomy.bias_headroom_hz

    def share_at_bound(self) -> float:
        """In the plastic projection where it is largest, the share of weights at a bound."""
        limit = CONSTANTS.largest_weight * self.structure.microcircuit.neuron.weight_guess
        near = CONSTANTS.near_bound * self.calibration.inhibition_to_mismatch
        weights = [self._synaptic_weights(projection) for projection in PLASTIC]
        return max(float(((w < near) | (w > limit - near)).mean(1).max()) for w in weights)

    def present(self, rate_hz: np.ndarray, **tables: ArrayLike) -> Rates:
        """Simulate a sample for each row of T rates. Returns each pool's rates [sample, unit].

        The other inputs, as ``clamped`` and ``eta``, are broadcast to that shape, or else are 0.
        """
        given = {f"{name}_table": values for name, values in {**tables, "rate": rate_hz}.items()}
        inputs = {
            name: np.broadcast_to(given.get(name, 0.0), rate_hz.shape)
            for name in self.simulation.engine.blueprint.tables
        }
        blocks = [
            self._block(
                {name: rows[start : start + BLOCK_SAMPLES] for name, rows in inputs.items()}
            )
            for start in range(0, len(rate_hz), BLOCK_SAMPLES)
        ]
        return dict(zip(self.structure.counted, np.concatenate(blocks, axis=1), strict=True))

    def _block(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        count, sample_s = len(inputs["rate_table"]), self.structure.sample_ms / 1000
        for name, rows in inputs.items():
            table = np.zeros((BLOCK_SAMPLES, rows.shape[1]))
            table[:count] = rows
            self.simulation.set({name: table})
        pools = self.architecture.pools.values()
        self.simulation.set({f"{pool.name}.input_row": 0 for pool in pools if pool.input})
        seed = int(self._noise.integers(2**31))
        if self._observer:
            self._observer(self, count, seed)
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
