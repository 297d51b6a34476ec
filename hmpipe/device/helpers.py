"""Small compiled functions that generated loops call."""

import math
from typing import Any

from numba import njit


@njit(inline="always", error_model="numpy")
def ticks(step: int, period: int) -> int:
    """A clock's step count. Between its ticks, Brian2 has it at the coming one."""
    return step if period == 1 else (step + period - 1) // period


@njit(error_model="numpy")
def table_row(time: float, table_dt: float, group_dt: float, rows: int) -> int:
    """The row of a TimedArray. Like Brian2, it rounds on a grid finer than the group's step."""
    mantissa, exponent = math.frexp(8 / group_dt * table_dt)
    finer = 1 << max(exponent - (mantissa == 0.5), 0)
    return min(max(int((time / (table_dt / finer) + 0.5) / finer), 0), rows - 1)


@njit(inline="always")
def table_cell(values: Any, row: int, column: int, width: int) -> float:
    return values[row * width + column] if 0 <= column < width else math.nan


@njit(error_model="numpy")
def padding(events: int, visits: int) -> int:
    """A set bit for each turn that an event loop should always take, so that its end is predictable."""
    mean = events / visits
    return 0 if mean < 0.3 else (1 << min(int(mean + 1.2), 62)) - 1
