"""The computational machine for populations, whose units learn how noisy they are. It is ours.

With fixed noise, a unit can match its variance only by its weights, which inflates every
correlation. Here the variance of each unit's noise follows its squared prediction error. The
weights learn by the exact delta rule, from inputs that are centred on their own running means.
"""

import numpy as np
from numba import njit

from hmpipe.config.spec import ComputationalModel
from hmpipe.model.computational import ComputationalMachine
from hmpipe.model.machine import Sources


@njit(nogil=True)
def _phases(
    weights: np.ndarray,
    means_hz: np.ndarray,
    variances: np.ndarray,
    values: np.ndarray,
    awake: np.ndarray,
    sensory: int,
    steps: np.ndarray,
) -> None:
    """One sample a phase, in place. A free unit comes with noise of SD 1.

    ``steps`` has, for each sample, the step of a weight, and that of a mean, a bias or a variance.
    """
    units = len(weights)
    for k in range(len(values)):
        clamped, free = (0, sensory), (sensory, units)
        if not awake[k]:
            clamped, free = free, clamped
        sample, (weight_step, mean_step) = values[k], steps[k]
        for unit in range(*free):
            prediction = weights[unit, units] * sample[units]
            for source in range(*clamped):
                prediction += weights[unit, source] * sample[source]
            sample[unit] = prediction + np.sqrt(variances[unit]) * sample[unit]
            means_hz[unit] += mean_step * (sample[unit] - means_hz[unit])
        for unit in range(*clamped):
            error = sample[unit] - weights[unit, units] * sample[units]
            for source in range(*free):
                error -= weights[unit, source] * sample[source]
            bias_change_hz = mean_step * error
            for source in range(*free):
                change = weight_step * error * (sample[source] - means_hz[source])
                weights[unit, source] += change
                bias_change_hz -= change * means_hz[source]  # so that the mean prediction stays
            weights[unit, units] += bias_change_hz / sample[units]
            variances[unit] += mean_step * (error**2 - variances[unit])


class PrivateNoiseMachine(ComputationalMachine):
    def __init__(
        self, model: ComputationalModel, sources: Sources, noise: np.random.Generator
    ) -> None:
        super().__init__(model, sources, noise)
        assert model.private_noise is not None
        self._learning = model.private_noise
        self._variances, self._noise_hz = self._noise_hz**2, np.ones_like(self._noise_hz)
        self._means_hz = self.weights()[1]

    def _run(self, values: np.ndarray, awake: np.ndarray, eta: float, progress: np.ndarray) -> None:
        learning, units = self._learning, self.model.units
        factor = learning.first_eta_factor ** (1 - progress) * learning.last_eta_factor**progress
        step = eta * self.model.theta_hz * factor  # as the approximate rule's, for small errors
        inputs = np.where(awake, units.hidden, units.sensory)
        weight_steps = step * np.minimum(1, learning.full_inputs / inputs)
        steps = np.column_stack([weight_steps, step * learning.bias_input_hz**2])
        _phases(self._weights, self._means_hz, self._variances, values, awake, units.sensory, steps)

    def checkpoint(self) -> np.ndarray:
        return np.column_stack([self._weights, self._means_hz, self._variances])

    def restore(self, checkpoint: np.ndarray) -> None:
        super().restore(checkpoint[:, :-2])
        self._means_hz, self._variances = checkpoint[:, -2:].T.copy()
