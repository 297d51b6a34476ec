"""Uniform random numbers, from 16 xoshiro128+ generators (Blackman & Vigna, 2021)."""

from typing import Any

from numba import types

from hmpipe.device.lanes import I32, I64, WIDTH, Lanes, call_llvm, filled, primitive, wide_pointer

STATE_WORDS = 4 * WIDTH
GOOD_BITS = 24  # The lowest bits of this generator are not quite random.


def _next(builder: Any, state: Any) -> Any:
    words = [wide_pointer(builder, state, I64(k), I32) for k in range(0, STATE_WORDS, WIDTH)]
    a, b, c, d = (builder.load(word, align=1) for word in words)
    result = builder.lshr(builder.add(a, d), filled(I32, 32 - GOOD_BITS))
    c, d = builder.xor(c, a), builder.xor(d, b)
    advanced = (
        builder.xor(a, d),
        builder.xor(b, c),
        builder.xor(c, builder.shl(b, filled(I32, 9))),
        call_llvm(builder, "fshl", d, d, filled(I32, 11)),
    )
    for word, value in zip(words, advanced, strict=True):
        builder.store(value, word, align=1)
    return result


@primitive(lambda state, dtype: Lanes(dtype.instance_type))
def uniform(context: Any, builder: Any, sig: Any, state: Any, _: Any) -> Any:
    """Numbers in [0, 1), with 24 random bits in float32 and 48 in float64."""
    kind = context.get_value_type(sig.return_type)
    scale = filled(kind.element, 2.0**-GOOD_BITS)
    result = builder.fmul(builder.sitofp(_next(builder, state), kind), scale)
    if sig.return_type.dtype == types.float64:
        upper = builder.sitofp(_next(builder, state), kind)
        result = builder.fmul(builder.fadd(upper, result), scale)
    return result
