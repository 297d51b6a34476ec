"""The spikes that a synaptic pathway has received and not yet delivered."""

import hashlib

import numpy as np

# A spike under way is a row: its neuron, the pathway's tick at which it came, and the place in the
# neuron's list of the first synapse that it has not reached.
COLUMNS = 3


class DelayLine:
    """Takes the place of Brian2's spike queue, whose state ``store`` and ``restore`` carry.

    It counts its own ticks, so spikes wait while a pathway is inactive, and do not care where the
    network's time is set.
    """

    def __init__(self) -> None:
        self.steps = np.zeros(0, np.int64)  # of each synapse, or one for all
        self.longest = 0
        self.uniform = True
        self.under_way = np.zeros((0, COLUMNS), np.int64)  # oldest first; the coming tick is 0
        self._route = ""
        self._route_of_spikes = ""

    def prepare(self, delays: np.ndarray, dt: float, sources: np.ndarray) -> None:
        self.steps = np.floor(delays / dt + 0.5).astype(np.int64)
        self.longest = int(self.steps.max(initial=0))
        self.uniform = bool((self.steps == self.longest).all())
        if self.longest:
            self._route = hashlib.sha256(
                np.float64(dt).tobytes() + self.steps.tobytes() + sources.tobytes()
            ).hexdigest()
        else:
            self._route = ""

    @property
    def rerouted(self) -> bool:
        """Whether dt, delays or wiring are not those with which the spikes under way set out."""
        return len(self.under_way) > 0 and self._route != self._route_of_spikes

    def get_capsule(self) -> None:
        """From 2.10, Brian2 asks for a pointer to hand to compiled code, of which it runs none here."""

    def keep(self, under_way: np.ndarray) -> None:
        self.under_way, self._route_of_spikes = under_way, self._route

    def _full_state(self) -> tuple[np.ndarray, str]:
        return self.under_way.copy(), self._route_of_spikes

    def _restore_from_full_state(self, state: tuple[np.ndarray, str] | None) -> None:
        under_way, self._route_of_spikes = state or (self.under_way[:0], "")
        self.under_way = under_way.copy()
