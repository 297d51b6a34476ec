"""Find the weights and drives at which the assembled unit has the gains that the model states.

All fits are to an ensemble of wirings of their own, so the luck of a network's wiring remains.
"""

from collections.abc import Callable

import numpy as np

from hmpipe.config.calibration import Calibration
from hmpipe.config.spec import Microcircuit
from hmpipe.model.circuit import Architecture
from hmpipe.model.constants import CONSTANTS, REFERENCE_UNITS
from hmpipe.model.network import Structure
from hmpipe.model.wired import Rates, WiredNetwork

FIRST_SEED = 2**40  # beyond those that a config can ask for
FIXED = CONSTANTS.calibration
SENSORY, HIDDEN = slice(0, 2), slice(2, 4)
OTHER_LAYER = np.kron([[0, 1], [1, 0]], np.ones((2, 2)))


class CalibrationError(RuntimeError):
    pass


def _with(values: Calibration, **changes: float) -> Calibration:
    return values.model_copy(update=changes)


def _ensemble(
    microcircuit: Microcircuit,
    values: Calibration,
    trial: Callable[[WiredNetwork, np.random.Generator], Rates],
) -> Rates:
    anatomy = microcircuit.anatomy
    architecture = Architecture.of(anatomy, REFERENCE_UNITS)
    structure = Structure(microcircuit, architecture, FIXED.sample_ms, microcircuit.mechanisms)
    results = []
    for seed in range(FIRST_SEED, FIRST_SEED + FIXED.wirings(anatomy.pool_size)):
        rng = np.random.default_rng(seed)  # The same noise each time keeps differences smooth.
        network = WiredNetwork(structure, values, anatomy.reference_tau2_ms, seed, rng)
        results.append(trial(network, rng))
        network.check_finite()
    return {name: np.concatenate([r[name].ravel() for r in results]) for name in results[0]}


def _fixed_weights(network: WiredNetwork, rng: np.random.Generator) -> Rates:
    """Awake, with the hidden units predicting the mean of the sensory ones.

    In half the samples their T is near the prediction, as in learning, and in half it is idle.
    """
    count = 48
    level = rng.uniform(*FIXED.working_range_hz, (count, 1))
    sensory = (level + rng.normal(0, FIXED.sensory_sd_hz, (count, 2))).clip(0)
    near = (level + rng.normal(0, FIXED.mismatch_sd_hz, (count, 2))).clip(0)
    hidden = np.where(np.arange(count)[:, None] % 2, near, network.anatomy.idle_hz)
    network.set_weights(OTHER_LAYER / 2, 0.0)
    # Each rate is held for two samples, and measured in the second.
    held = network.present(np.hstack([sensory, hidden]).repeat(2, axis=0), clamped=[1, 1, 0, 0])
    return {
        "T_clamped": sensory,
        "E_clamped": held["E"][1::2, SENSORY],
        "prediction": held["I"][1::2, SENSORY].mean(1, keepdims=True).repeat(2, axis=1),
        "T": hidden,
        **{pool: held[pool][1::2, HIDDEN] for pool in "MOE"},
    }


def _after_learning(network: WiredNetwork, rng: np.random.Generator) -> Rates:
    """Let every unit learn a constant target, then free one layer at a time."""
    trials = []
    for _ in range(8):
        targets = rng.uniform(*FIXED.settling_targets_hz, 4)
        weights = OTHER_LAYER * rng.uniform(*FIXED.settling_weights, (4, 1))
        network.set_weights(weights, targets - weights @ targets)
        clamped = np.repeat([[1, 1, 1, 1], [0, 0, 1, 1], [1, 1, 0, 0]], [60, 15, 15], axis=0)
        eta = FIXED.settling_eta * clamped.all(1, keepdims=True) * np.geomspace(1, 0.1, 90)[:, None]
        rates = network.present(
            np.where(clamped, targets, network.anatomy.idle_hz), clamped=clamped, eta=eta
        )
        free = np.hstack([rates["E"][61:75, SENSORY].mean(0), rates["E"][76:, HIDDEN].mean(0)])
        trials.append([targets, rates["M"][30:60].mean(0), rates["E"][1:60].mean(0), free])
    return dict(zip(["T", "M", "E_clamped", "E"], np.array(trials).swapaxes(0, 1), strict=True))


def _fit(
    microcircuit: Microcircuit,
    values: Calibration,
    names: tuple[str, ...],
    compare: Callable[[Rates], tuple[np.ndarray, np.ndarray]],
) -> Calibration:
    """Gauss-Newton on a few values, so that a pool's measured rates become the wanted ones."""
    guess = microcircuit.neuron
    scale = np.array([guess.drive_guess_mv if "drive" in n else guess.weight_guess for n in names])

    def moved(step: np.ndarray) -> Calibration:
        changes = {n: dict(values)[n] + float(s) for n, s in zip(names, step * scale, strict=True)}
        return _with(values, **{n: x if "drive" in n else max(x, 1e-3) for n, x in changes.items()})

    def error(trial: Calibration) -> np.ndarray:
        return np.subtract(*compare(_ensemble(microcircuit, trial, _fixed_weights)))

    size = np.inf
    for _ in range(12):
        if size > 0.15:  # Nearer than that, the last slopes still hold.
            probes = [error(moved(0.15 * e)) - error(moved(-0.15 * e)) for e in np.eye(len(names))]
            slopes = np.array(probes).T / 0.3
        measured, wanted = compare(_ensemble(microcircuit, values, _fixed_weights))
        step = np.linalg.lstsq(slopes, wanted - measured)[0]
        size = np.abs(step).max()
        values = moved(step * min(1, 0.6 / max(size, 1e-9)))
        if size < 0.01:
            break
    gain = np.polyfit(wanted, measured, 1)[0]
    if abs(gain - 1) > FIXED.gain_tolerance:
        raise CalibrationError(
            f"Calibrating {', '.join(names)} reached a gain of {gain:.2f}, not 1. Check the"
            " neuron's weight_guess and drive_guess_mv, or use larger or denser pools."
        )
    if "value_drive_mv" in names:
        values = _with(values, value_drive_mv_per_hz=float(scale[-1] / slopes[:, -1].mean()))
    return values


def _fit_unit(microcircuit: Microcircuit, values: Calibration) -> Calibration:
    rest = microcircuit.anatomy.theta_hz + values.mismatch_excess_hz
    values = _fit(
        microcircuit,
        values,
        ("target_to_mismatch", "inhibition_to_mismatch", "mismatch_drive_mv"),
        lambda r: (r["M"], rest + r["T"] - r["prediction"]),
    )
    return _fit(
        microcircuit,
        values,
        ("target_to_output", "mismatch_to_output", "output_drive_mv"),
        lambda r: (r["O"], (rest + r["T"] - r["M"]).clip(0)),
    )


def calibrate(microcircuit: Microcircuit) -> Calibration:
    weight, drive = microcircuit.neuron.weight_guess, microcircuit.neuron.drive_guess_mv
    values = Calibration(
        **{name: weight for name in Calibration.model_fields if "_to_" in name},
        value_drive_mv=drive,
        mismatch_drive_mv=2.4 * drive,
        output_drive_mv=2.1 * drive,
    )
    values = _fit(
        microcircuit,
        values,
        ("target_to_value", "value_drive_mv"),
        lambda r: (r["E_clamped"], r["T_clamped"]),
    )
    values = _fit_unit(microcircuit, values)
    if microcircuit.bias_cancellation:
        values = _cancel_bias(microcircuit, values, microcircuit.bias_cancellation.cancellation)
    # A spiking rule leaves M somewhat above θ. That is the unit's true working point.
    settled = _ensemble(microcircuit, values, _after_learning)["M"].mean()
    values = _fit_unit(
        microcircuit,
        _with(values, mismatch_excess_hz=float(settled - microcircuit.anatomy.theta_hz)),
    )
    values = _fit(microcircuit, values, ("output_to_value",), lambda r: (r["E"], r["O"]))
    # O's offset comes last, and is set so that a freed unit gives back the rate that it learned.
    for _ in range(3):
        learned = _ensemble(microcircuit, values, _after_learning)
        shortfall_hz = float((learned["E_clamped"] - learned["E"]).mean())
        values = _with(
            values,
            output_drive_mv=values.output_drive_mv + shortfall_hz * values.value_drive_mv_per_hz,
        )
    return values


def _drift(network: WiredNetwork, rng: np.random.Generator) -> Rates:
    """Awake, with nearly right weights: what the rule does beyond the delta rule, in Hz.

    That is taken relative to the synapses from B, which see the same mean error as those from I.
    """
    trials, samples, eta, anatomy = [], 300, FIXED.drift_eta, network.anatomy
    for _ in range(4):
        mean_hz, gain = rng.uniform(*FIXED.drift_means_hz, 4), rng.uniform(*FIXED.drift_weights)
        first = gain * (OTHER_LAYER * np.tile(np.eye(2), (2, 2)))
        first_bias = mean_hz - first @ mean_hz
        network.set_weights(first, first_bias)
        data = rng.normal(mean_hz, FIXED.drift_sd_hz, (samples, 4)).clip(0)
        clamped = np.array([1, 1, 0, 0])
        rates = network.present(
            np.where(clamped, data, anatomy.idle_hz), clamped=clamped, eta=eta * clamped
        )
        weights, bias_hz = network.weights()
        mismatch, hidden = rates["M"][:, SENSORY], rates["I"][:, HIDDEN]
        per_hz = (
            eta
            * samples
            * FIXED.sample_ms
            / 1000
            * mismatch.mean(0)
            / network.calibration.inhibition_to_mismatch
        )
        from_i = (weights - first)[SENSORY, HIDDEN] / hidden.mean(0) / per_hz[:, None]
        from_b = (bias_hz - first_bias)[SENSORY] / anatomy.bias_pool_hz**2 / per_hz
        due = np.cov(mismatch.T, hidden.T)[SENSORY, HIDDEN] / hidden.mean(0)
        gain_b = (first_bias[SENSORY] + anatomy.bias_headroom_hz) / anatomy.bias_pool_hz
        gain_i = first[SENSORY, HIDDEN] + anatomy.fixed_excitation
        trials.append([from_i - from_b[:, None] - due, gain_i, np.tile(gain_b[:, None], 2)])
    return dict(zip(["beyond_hz", "I", "B"], np.array(trials).swapaxes(0, 1), strict=True))


def _cancel_bias(microcircuit: Microcircuit, values: Calibration, share: float) -> Calibration:
    """Each kind of synapse is biased in proportion to its weight. Fit the two proportions."""
    drift = _ensemble(microcircuit, values, _drift)
    weights = values.inhibition_to_mismatch * np.column_stack([-drift["I"], drift["B"]])
    from_i, from_b = share * np.linalg.lstsq(weights, drift["beyond_hz"])[0]
    return _with(values, cancel_from_inhibition_hz=float(from_i), cancel_from_bias_hz=float(from_b))
