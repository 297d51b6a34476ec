"""Count a network's time in steps of its fastest clock."""

import math
from typing import Any

import numpy as np

from hmpipe.device.operations import UnsupportedFeatureError

# Brian2 takes a time to be on a step if it is within 0.01% of dt. After a day or so of simulated
# time, a sum of durations is rounded by more than that.
ROUNDING_ULPS = 4
COARSE_ULP_IN_STEPS = 1e-9
LONGEST_STRETCH = 1024  # steps
RASTER_ROW = LONGEST_STRETCH + 24  # a word for each step, and some to spare


def period(clock: Any, fastest: Any) -> int:
    """The number of steps between a clock's ticks."""
    return round(float(clock.dt_ / fastest.dt_))


def clocks_of(objects: list[Any]) -> list[Any]:
    """The fastest comes first."""
    clocks = sorted(dict.fromkeys(obj.clock for obj in objects), key=lambda clock: clock.dt_)
    for clock in clocks:
        if not np.isclose(clock.dt_ / clocks[0].dt_, period(clock, clocks[0]), 1e-12, 0):
            feature = "a clock whose dt is no whole multiple of the fastest clock's"
            raise UnsupportedFeatureError(feature, clock.name)
    return clocks


def without_rounding(time_s: float, fastest: Any) -> float:
    """A late time that misses a step only by rounding is put on it, so that no error adds up."""
    dt_s, ulp_s = float(fastest.dt_), math.ulp(time_s)
    on_step_s = round(time_s / dt_s) * dt_s
    late = ulp_s > COARSE_ULP_IN_STEPS * dt_s
    return on_step_s if late and abs(time_s - on_step_s) <= ROUNDING_ULPS * ulp_s else time_s


def set_clocks(clocks: list[Any], step: int) -> None:
    for clock in clocks:
        ticks = -(-step // period(clock, clocks[0]))
        clock.variables["timestep"].set_value(ticks)
        clock.variables["t"].set_value(ticks * clock.dt_)
