"""One simulation of a network: its own values and its own time, advanced by a shared engine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from numpy.typing import ArrayLike

from hmpipe.engines.base import Engine, Values


@dataclass(frozen=True)
class State:
    """All that a simulation needs in order to go on from some moment."""

    step: int
    values: Values


class Simulation:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.values = {name: array.copy() for name, array in engine.as_built.items()}
        self.step = 0  # A count, since a sum of durations would drift off the grid of steps.
        self.loop_seconds = 0.0

    def set(self, values: Mapping[str, ArrayLike]) -> None:
        for name, value in values.items():
            self.values[name][...] = value

    def run(self, duration_s: float, seed: int) -> Values:
        """Go on from the present time. Returns what the monitors recorded meanwhile."""
        count = math.ceil(duration_s / self.engine.dt_s - 1e-4)  # rounded as Brian2 does
        steps = range(self.step, self.step + count)
        recorded, loop_seconds = self.engine.advance(self.values, steps, seed)
        self.step += count
        self.loop_seconds += loop_seconds
        return recorded

    def checkpoint(self) -> State:
        return State(self.step, {name: array.copy() for name, array in self.values.items()})

    def restore(self, state: State) -> None:
        self.step = state.step
        self.set(state.values)
