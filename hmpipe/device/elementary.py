"""exp, log and their relatives as plain arithmetic, so that 16 lanes take them at once.

A single value goes through the same steps as a lane, and gets the same result. The error bounds
are in docs/device.md.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from llvmlite import ir
from numba import types

from hmpipe.device.lanes import I32, WIDTH, call_llvm, primitive

# ln 2 in two parts. The first is so short that its product with any exponent is exact.
LN2_HIGH = 0.693145751953125
LN2_LOW = 1.4286068203094172321e-06


@dataclass(frozen=True)
class _Real:
    """A float, or 16, in the code being built. Arithmetic on it emits instructions."""

    builder: Any
    value: Any

    @property
    def format(self) -> np.finfo:
        single = getattr(self.value.type, "element", self.value.type) == ir.FloatType()
        return np.finfo(np.float32 if single else np.float64)

    def terms(self, single: int, double: int) -> int:
        return single if self.format.bits == 32 else double

    def shaped(self, element: Any) -> Any:
        wide = isinstance(self.value.type, ir.VectorType)
        return ir.VectorType(element, WIDTH) if wide else element

    def raw(self, other: "Self | float") -> Any:
        return other.value if isinstance(other, _Real) else ir.Constant(self.value.type, other)

    def emit(self, instruction: str, other: "Self | float") -> "_Real":
        return _Real(self.builder, getattr(self.builder, instruction)(self.value, self.raw(other)))

    def __add__(self, other: "Self | float") -> "_Real":
        return self.emit("fadd", other)

    def __sub__(self, other: "Self | float") -> "_Real":
        return self.emit("fsub", other)

    def __mul__(self, other: "Self | float") -> "_Real":
        return self.emit("fmul", other)

    def __truediv__(self, other: "Self | float") -> "_Real":
        return self.emit("fdiv", other)

    def call(self, name: str, *others: "Self | float") -> "_Real":
        values = [self.value, *map(self.raw, others)]
        return _Real(self.builder, call_llvm(self.builder, name, *values))

    def times_plus(self, factor: "Self | float", addend: "Self | float") -> "_Real":
        return self.call("fmuladd", factor, addend)

    def is_(self, sign: str, other: "Self | float") -> Any:
        return self.builder.fcmp_ordered(sign, self.value, self.raw(other))

    def pick(self, test: Any, chosen: "Self | float", other: "Self | float") -> "_Real":
        return _Real(self.builder, self.builder.select(test, self.raw(chosen), self.raw(other)))

    def series(self, coefficients: list[float]) -> "_Real":
        """A polynomial, from its constant term up. Pairs of terms need not wait for each other."""
        pairs = [
            self.times_plus(coefficients[k + 1], coefficients[k])
            for k in range(0, len(coefficients) - 1, 2)
        ]
        square = self * self
        total: _Real | float = coefficients[-1] if len(coefficients) % 2 else pairs.pop()
        for pair in reversed(pairs):
            total = square.times_plus(total, pair)
        return _Real(self.builder, self.raw(total))

    def integer(self, number: int) -> Any:
        return ir.Constant(self.shaped(ir.IntType(self.format.bits)), number)

    def pattern(self, of: "Self | float") -> Any:
        """A float's bits, as an integer."""
        return self.builder.bitcast(self.raw(of), self.integer(0).type)

    def from_pattern(self, pattern: Any) -> "_Real":
        return _Real(self.builder, self.builder.bitcast(pattern, self.value.type))


def _exp_parts(x: _Real) -> tuple[_Real, _Real, _Real, _Real]:
    """p, a, b and 1/b, where exp(x) = (1 + p)·a·b. Two powers of 2 reach further than one."""
    builder, digits, bias = x.builder, x.format.nmant, x.format.maxexp - 1
    limit = (bias + digits + 3) * math.log(2)
    x = x.pick(x.is_("<", -limit), -limit, x)
    x = x.pick(x.is_(">", limit), limit, x)
    rounder = 1.5 * 2.0**digits + 2 * bias  # Adding it leaves a whole number in the last bits.
    rounded = x.times_plus(1 / math.log(2), rounder)
    k = rounded - rounder
    r = k.times_plus(-LN2_LOW, k.times_plus(-LN2_HIGH, x))
    tail = r.series([1 / math.factorial(n) for n in range(2, x.terms(8, 14))])
    both = builder.and_(x.pattern(rounded), x.integer(0xFFFF))
    first = builder.lshr(both, x.integer(1))
    second = builder.sub(both, first)
    a, b, inverse = (
        x.from_pattern(builder.shl(exponent, x.integer(digits)))
        for exponent in (first, second, builder.sub(x.integer(2 * bias), second))
    )
    return (r * r).times_plus(tail, r), a, b, inverse


def _exp(x: _Real) -> _Real:
    p, a, b, _ = _exp_parts(x)
    return p.times_plus(a, a) * b


def _expm1(x: _Real) -> _Real:
    p, a, b, inverse = _exp_parts(x)
    return p.times_plus(a, a - inverse) * b


def _log_of_normal(x: _Real, shift: _Real | float = 0.0) -> _Real:
    """log(x·2^shift), by x = 2^k·(1 + f) and log(1 + f) = 2·artanh(f/(2 + f))."""
    builder, digits = x.builder, x.format.nmant
    lowest = x.pattern(math.sqrt(0.5))
    above = builder.sub(x.pattern(x), lowest)
    mantissa = builder.add(builder.and_(above, x.integer((1 << digits) - 1)), lowest)
    upper = builder.trunc(builder.lshr(above, x.integer(x.format.bits - 32)), x.shaped(I32))
    exponent = builder.ashr(upper, ir.Constant(upper.type, digits + 32 - x.format.bits))
    k = _Real(builder, builder.sitofp(exponent, x.value.type)) + shift
    f = x.from_pattern(mantissa) - 1.0
    s = f / (f + 2.0)
    z = s * s
    tail = z.series([2 / (2 * n + 3) for n in range(x.terms(4, 10))])
    small = s.times_plus(z * tail - f, k * LN2_LOW)
    return k.times_plus(LN2_HIGH, small + f)


def _log(x: _Real) -> _Real:
    tiny, digits = x.is_("<", float(x.format.tiny)), float(x.format.nmant)
    result = _log_of_normal(x.pick(tiny, x * 2.0**digits, x), x.pick(tiny, -digits, 0.0))
    result = x.pick(x.is_("<", math.inf), result, x)
    return x.pick(x.is_(">", 0.0), result, x.pick(x.is_("==", 0.0), -math.inf, math.nan))


def _log1p(x: _Real) -> _Real:
    rounded = x + 1.0
    lost = (x - (rounded - 1.0)) / rounded
    return _log(rounded) + x.pick(lost.is_("==", lost), lost, 0.0)


def _tanh(x: _Real) -> _Real:
    less_one = _expm1(x.call("fabs") * -2.0)
    return (less_one / (less_one + 2.0)).call("copysign", x)


def _finite(x: _Real) -> _Real:
    """Infinities and NaN become the largest numbers, whose product with 0 is 0."""
    largest = float(x.format.max)
    x = x.pick(x.is_("<", largest), x, largest)
    return x.pick(x.is_(">", -largest), x, -largest)


def _flushed(x: _Real) -> _Real:
    """0 in place of a denormal number, with which arithmetic is slow."""
    return x.pick(x.call("fabs").is_("<", float(x.format.tiny)), 0.0, x)


def _function(steps: Callable[[_Real], _Real]) -> Any:
    def emit(context: Any, builder: Any, sig: Any, x: Any) -> Any:
        return steps(_Real(builder, x)).value

    return primitive(types.unliteral)(emit)


exp, expm1, log, log1p = map(_function, (_exp, _expm1, _log, _log1p))
tanh, finite, flushed = map(_function, (_tanh, _finite, _flushed))
sqrt = _function(lambda x: x.call("sqrt"))
floor = _function(lambda x: x.call("floor"))
ceil = _function(lambda x: x.call("ceil"))


@primitive(lambda u, v: u)
def gaussian(context: Any, builder: Any, sig: Any, u: Any, v: Any) -> Any:
    """A normal deviate from two uniform ones in [0, 1), after Box and Muller (1958).

    Half a turn of the sine has the distribution of a whole one.
    """
    radius = (_log_of_normal(_Real(builder, u).times_plus(-1.0, 1.0)) * -2.0).call("sqrt")
    angle = (_Real(builder, v) - 0.5) * math.pi
    sine = [(-1) ** n / math.factorial(2 * n + 1) for n in range(angle.terms(7, 11))]
    return (radius * angle * (angle * angle).series(sine)).value
