"""The spikes that a synaptic pathway has received and not yet delivered."""

import numpy as np


class DelayLine:
    """Takes the place of Brian2's spike queue, whose state ``store`` and ``restore`` carry."""

    def __init__(self) -> None:
        self.steps = 0
        self.uniform = True
        self._ring = np.zeros(0, np.int64)

    def prepare(self, delays: np.ndarray, dt: float, sources: np.ndarray) -> None:
        steps = np.unique(np.floor(delays / dt + 0.5).astype(int))
        wanted = int(steps.max(initial=0))
        self.uniform = len(steps) <= 1 and (wanted == self.steps or not self._ring.any())
        if self.uniform:
            self.steps = wanted

    def get_capsule(self) -> None:
        """From 2.10, Brian2 asks for a pointer to hand to compiled code, of which it runs none here."""

    def ring(self, words: int) -> np.ndarray:
        if len(self._ring) != (self.steps + 1) * words:
            self._ring = np.zeros((self.steps + 1) * words, np.int64)
        return self._ring

    def keep(self, ring: np.ndarray) -> None:
        self._ring = ring.copy()

    def _full_state(self) -> tuple[int, np.ndarray]:
        return self.steps, self._ring.copy()

    def _restore_from_full_state(self, state: tuple[int, np.ndarray] | None) -> None:
        self.steps, ring = state or (0, np.zeros(0, np.int64))
        self.keep(ring)
