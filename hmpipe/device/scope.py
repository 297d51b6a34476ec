"""Turn an operation's statements into the lines of one loop body."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from brian2 import DEFAULT_FUNCTIONS, Function, TimedArray
from brian2.core.variables import ArrayVariable

from hmpipe.device.clocks import period
from hmpipe.device.expressions import FUNCTIONS, KINDS, Renderer, Value
from hmpipe.device.layout import Layout
from hmpipe.device.memory import Memory
from hmpipe.device.operations import (
    Operation,
    Statement,
    UnsupportedFeatureError,
    clock_of,
    dtype_name,
)

PURE = {*KINDS, "cast", "each", "each_pair", "fma", "negative", "where", "np", "operator"}


def indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines or ["pass"]]


@dataclass
class Context:
    """What all parts of a generated loop share."""

    memory: Memory
    layouts: dict[str, Layout]
    real: str
    clocks: list[Any]  # the fastest first
    changing: set[Any] = field(default_factory=set)  # variables written within a stretch of steps
    hoisted: list[str] = field(default_factory=list)  # lines run once before each stretch
    afterwards: list[str] = field(default_factory=list)  # and once after it
    room: list[str] = field(default_factory=list)  # expressions that limit its number of steps
    _numbers: Iterator[int] = field(default_factory=count)

    def label(self, clock: Any) -> str:
        """What the source calls a clock. Their own names need not differ."""
        return f"clock{[each.id for each in self.clocks].index(clock.id)}"

    def period(self, clock: Any) -> int:
        return period(clock, self.clocks[0])

    def fresh(self, hint: str) -> str:
        return f"{hint.strip('_')}_{next(self._numbers)}"


@dataclass(frozen=True)
class Place:
    """The index of an element, or of the first of 16."""

    index: str
    wide: bool = False
    # Where loads go, if the index is known outside the body.
    lines: list[str] | None = field(default=None, compare=False)


def _kind(variable: Any) -> str:
    """The type in which the loop computes with a variable."""
    if variable.is_boolean or variable.is_integer:
        return "boolean" if variable.is_boolean else "int64"
    return "float64" if variable.scalar else dtype_name(variable)


class Scope(Renderer):
    """A loop body. Each variable is loaded at most once, and stored at the end."""

    def __init__(self, context: Context, **places: Place) -> None:
        self.context = context
        self.real = context.real
        self.wide = any(place.wide for place in places.values())
        self.lines: list[str] = []
        self._places = {"shared": Place("0"), **places}
        self._loaded: dict[tuple[Any, Place], Value] = {}
        self._dirty: dict[tuple[Any, Place], None] = {}
        self._steady: set[str] = set()

    def run(
        self,
        op: Operation,
        mask: Value | None = None,
        statements: list[Statement] | None = None,
        known: dict[str, Value] | None = None,
    ) -> dict[str, Value]:
        """Add an operation, which acts only where the mask is set. Returns its temporaries."""
        self._op = op
        temporaries = dict(known or {})
        for statement in op.statements if statements is None else statements:
            name, value = statement.target, self.render(statement.value, temporaries)
            if isinstance(op.code.variables.get(name), ArrayVariable):
                self._write(name, value, mask)
            else:
                temporaries[name] = self.keep(value, name)
        return temporaries

    def finish(self) -> list[str]:
        for variable, place in self._dirty:
            array = self.context.memory.variable(variable)
            code = self._loaded[variable, place].to(dtype_name(variable), place.wide)
            self.lines.append(
                f"store({array}, {place.index}, {code})"
                if place.wide
                else f"{array}[{place.index}] = {code}"
            )
        return self.lines

    def keep(self, value: Value, hint: str = "x", lines: list[str] | None = None) -> Value:
        if value.code.isidentifier():
            return value
        name = self.context.fresh(hint)
        if value.uniform and self._is_steady(value.code):
            lines = self.context.hoisted
            self._steady.add(name)
        (self.lines if lines is None else lines).append(f"{name} = {value.code}")
        return replace(value, code=name)

    def _is_steady(self, code: str) -> bool:
        """Whether code uses nothing that changes from step to step."""
        names = {n.id for n in ast.walk(ast.parse(code)) if isinstance(n, ast.Name)}
        return names <= self._steady | PURE

    def read(self, name: str) -> Value:
        variable, memory = self._op.code.variables[name], self.context.memory
        if clock := clock_of(variable):
            label = self.context.label(clock)
            ticks = Value(f"ticks(step, period_{label})", "int64", uniform=True, precise=True)
            time = replace(ticks, code=f"({ticks.code} * dt_{label})", kind="float64")
            return time if variable.name == "t" else ticks
        dtype, kind = dtype_name(variable), _kind(variable)
        if not isinstance(variable, ArrayVariable):
            code = memory.constant(name, dtype, variable.get_value())
            self._steady.add(code.removesuffix("[0]"))
            return self.keep(Value(Value(code, dtype).to(kind), kind, uniform=True), name)
        place = self._place(name)
        if (variable, place) not in self._loaded:
            array, shared = memory.variable(variable), variable.scalar
            code = f"load({array}, {place.index})" if place.wide else f"{array}[{place.index}]"
            if shared and variable not in self.context.changing:
                self._steady.add(array)
            value = Value(
                Value(code, dtype, place.wide).to(kind), kind, place.wide, shared, kind == "int64"
            )
            outside = None if variable in self._op.writes else place.lines
            self._loaded[variable, place] = self.keep(value, name, outside)
        return self._loaded[variable, place]

    def _place(self, name: str) -> Place:
        place = self._op.place(name)
        if place in self._places:
            return self._places[place]
        index = self._op.code.indices[name]
        return Place(self.read(index).code)

    def _write(self, name: str, value: Value, mask: Value | None) -> None:
        variable, place = self._op.code.variables[name], self._place(name)
        kind, guard = _kind(variable), self._op.guard(name)
        for test in filter(None, [mask, self.read(guard) if guard else None]):
            value = self.choose(test, value, self.read(name), kind)
        stored = Value(value.to(kind, place.wide), kind, place.wide, precise=kind == "int64")
        self._loaded[variable, place] = self.keep(stored, name)
        self._dirty[variable, place] = None

    def look_up(self, function: str, arguments: list[Value]) -> Value | None:
        table = self._op.code.variables.get(function)
        if isinstance(table, TimedArray):
            memory, name = self.context.memory, f"{self._op.name}_{function}"
            values = memory.add(name, "float64", lambda: table.values.ravel())
            dt = memory.parameter(f"{name}_dt", "float64", lambda: table.dt)
            rows = memory.parameter(f"{name}_rows", "int64", lambda: len(table.values))
            time, label = arguments[0].to("float64"), self.context.label(self._op.code.owner.clock)
            index = f"table_row({time}, {dt}, dt_{label}, {rows})"
            code = f"{values}[{index}]"
            if table.values.ndim == 2:
                width = memory.parameter(f"{name}_width", "int64", lambda: table.values.shape[1])
                code = f"table_cell({values}, {index}, {arguments[1].to('int64')}, {width})"
            return Value(code, "float64", uniform=all(value.uniform for value in arguments))
        custom = isinstance(table, Function) and table is not DEFAULT_FUNCTIONS.get(function)
        if custom or function not in FUNCTIONS:
            raise UnsupportedFeatureError(f"the function '{function}'", self._op.name)
        return None
