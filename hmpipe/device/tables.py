"""Brian2's functions that have data of their own: ``TimedArray`` and ``BinomialFunction``."""

import inspect
import math
from dataclasses import replace
from typing import Any

import numpy as np

from hmpipe.device.context import Context
from hmpipe.device.expressions import Renderer, Value
from hmpipe.device.operations import parse


def _parameters(context: Context, **numbers: float) -> dict[str, Value]:
    values = {}
    for key, number in numbers.items():
        kind = "int64" if isinstance(number, int) else "float64"
        code = context.hoist(context.memory.constant(key, kind, number), key)
        values[key] = Value(code, kind, uniform=True, steady=True)
    return values


def timed_array(
    body: Renderer, context: Context, name: str, table: Any, group_dt: float, arguments: list[Value]
) -> Value:
    """Like Brian2, it rounds the time on a grid that is finer than the group's step."""
    values = context.memory.add(name, "float64", lambda: table.values.ravel())
    finer = max(2.0 ** math.ceil(math.log2(8 / group_dt * table.dt)), 1.0)
    rows, width = len(table.values), table.values[0].size
    bound = _parameters(context, grid=table.dt / finer, finer=finer, rows=rows, width=width)
    bound["time"] = replace(arguments[0], precise=True)
    index = "clip(int((time / grid + 0.5) / finer), 0, rows - 1)"
    if table.values.ndim == 2:
        bound["column"] = body.keep(body.combine("{}", arguments[1:], "int64"))
        index += " * width + clip(column, 0, width - 1)"
    found = body.combine(f"gather({values}, {{}})", [body.render(parse(index), bound)])
    bound["found"] = replace(found, kind="float64", precise=False)
    if table.values.ndim == 1:
        return bound["found"]
    bound["nan"] = Value("np.nan", "float64", uniform=True, steady=True)
    return body.render(parse("_where(column >= 0 and column < width, found, nan)"), bound)


def binomial(body: Renderer, context: Context, name: str, function: Any) -> Value:
    """The number of steps of the distribution function that lie below a uniform number."""
    given = inspect.getclosurevars(function.implementations["numpy"].get_code(None)).nonlocals
    if "loc" in given:  # Brian2 has chosen the normal approximation.
        bound = _parameters(context, loc=float(given["loc"]), sd=float(given["scale"]))
        return body.render(parse("loc + sd * randn()"), bound)
    fewest, below = _distribution(int(given["n"]), float(given["p"]))
    steps = context.memory.add(name, "float64", lambda: below)
    chance, k = body.rand(), context.fresh("k")
    (first,) = _parameters(context, fewest=float(fewest)).values()
    total, step = context.fresh("total"), Value(f"{steps}[{k}]", "float64")
    reached = f"({chance.code} >= {step.to(body.real, body.wide)})"
    body.lines += [
        f"{total}, {k} = {first.to(body.real, body.wide)}, 0",
        f"while bits({reached}):",
        f"    {total} = {total} + cast({reached}, {body.real})",
        f"    {k} += 1",
    ]
    return Value(total, body.real, body.wide)


def _distribution(n: int, p: float) -> tuple[int, np.ndarray]:
    """The lowest count that can occur, and the chances of at most that count and of each next."""
    from scipy.special import bdtr  # It is slow to import, and seldom needed.

    reach = 10 * math.sqrt(n * p * (1 - p)) + 40
    counts = np.arange(max(0, int(n * p - reach)), min(n, int(n * p + reach)))
    below = bdtr(counts, n, p)
    never = int(np.searchsorted(below, 2.0**-53))
    return (int(counts[0]) if len(counts) else 0) + never, np.append(below[never:], 1.0)
