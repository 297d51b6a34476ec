"""Small compiled functions that generated loops call."""

from typing import Any

from numba import int32, njit

from hmpipe.device.elementary import floor, log, log1p
from hmpipe.device.generator import uniform
from hmpipe.device.lanes import WIDTH, bits, cast, lane_of, negative, splat, where

helper = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


@helper
def padding(events: int, visits: int) -> int:
    """A set bit for each turn that an event loop should always take, so that its end is predictable."""
    mean = events / visits
    return 0 if mean < 0.3 else (1 << min(int(mean + 1.2), 62)) - 1


@helper
def draw_spikes(
    raster: Any, row: int, bit: int, steps: int, chance: Any, state: Any, real: Any
) -> None:
    """Set the bits of 16 neurons, each with its chance, in a row of words that has one a step.

    The waits between spikes are geometric. The word after the last step takes those that are late.
    """
    one, end = splat(real(1)), splat(real(steps))
    wait = one / log1p(negative(where(chance > one, one, chance)))
    at = where(chance > splat(real(0)), negative(one), end)
    while True:
        at = where(at < end, at + one + floor(log(one - uniform(state, real)) * wait), end)
        if not bits(at < end):
            return
        places = cast(where(at < end, at, end), int32)
        for lane in range(WIDTH):
            raster[row + lane_of(places, lane)] |= 1 << bit + lane


@helper
def count_spikes(raster: Any, row: int, steps: int, counts: Any, first: int) -> None:
    """How often each of 64 bits is set in a row of words. Eight sums share a word, a byte each."""
    for bit in range(64):
        counts[first + bit] = 0
    for start in range(row, row + steps, 255):
        for bit in range(8):
            sums = 0
            for step in range(start, min(start + 255, row + steps)):
                sums += raster[step] >> bit & 0x0101010101010101
            for byte in range(8):
                counts[first + 8 * byte + bit] += sums >> 8 * byte & 255
