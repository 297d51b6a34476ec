"""Record into buffers inside the loop, and hand them to Brian2's monitors afterwards."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hmpipe.device.context import Context, indented
from hmpipe.device.elements import element
from hmpipe.device.memory import Blank
from hmpipe.device.operations import Operation, dtype_name
from hmpipe.device.scope import Place, Scope
from hmpipe.device.spikes import each_event

SPIKE_BUFFER_STEPS = 256  # of every neuron firing


class _Recording:
    """Rows that the loop appends to a monitor's variables."""

    def __init__(self, context: Context, op: Operation, capacity: Callable[[], int]) -> None:
        self._memory, self._op, self._capacity = context.memory, op, capacity
        self.rows = (
            self._memory.add(f"{op.name}_rows", "int64", lambda: Blank(1), self._grow, 1) + "[0]"
        )

    def _grow(self, rows: np.ndarray) -> None:
        monitor = self._op.code.owner
        self._old = monitor.variables["N"].get_value().item()
        self._new = self._old + int(rows[0])
        monitor.resize(self._new)
        monitor.variables["N"].set_value(self._new)

    def column(self, name: str, variable: Any, width: int = 1) -> str:
        def drain(values: np.ndarray) -> None:
            fresh = variable.get_value()[self._old : self._new]
            fresh[:] = values[: fresh.size].reshape(fresh.shape)

        label = f"{self._op.name}_recorded_{name}"
        return self._memory.add(
            label, dtype_name(variable), lambda: Blank(self._capacity() * width), drain
        )


def _each_tick(context: Context, op: Operation) -> tuple[_Recording, list[str]]:
    """A recording with a row for each tick, and the lines that close a row."""
    clock = op.runner.clock

    def capacity() -> int:
        first, last = context.memory.span
        return (last - first) // context.period(clock) + 1

    recording = _Recording(context, op, capacity)
    times = recording.column("t", op.code.owner.variables["t"])
    now = f"{context.ticks(clock)} * dt_{context.label(clock)}"
    return recording, [f"{times}[{recording.rows}] = {now}", f"{recording.rows} += 1"]


def record_state(context: Context, op: Operation) -> list[str]:
    monitor = op.code.owner
    recording, close = _each_tick(context, op)
    width = monitor.n_indices
    indices = context.memory.variable(op.code.variables["_indices"])
    scope = Scope(context, own=element(context, op, f"{indices}[n]"))
    results = scope.run(op)
    for name, variable in monitor.recorded_variables.items():
        column = recording.column(name, variable, width)
        scope.lines.append(f"{column}[first + n] = {results[f'_to_record_{name}'].code}")
    start = f"first = {recording.rows} * {width}"
    return [start, f"for n in range({width}):", *indented(scope.finish()), *close]


def record_rate(context: Context, op: Operation) -> list[str]:
    recording, close = _each_tick(context, op)
    start, stop = op.event_range
    rate = recording.column("rate", op.code.owner.variables["rate"])
    return [
        "total = 0",
        *each_event(context, op, ["total += 1"]),
        f"{rate}[{recording.rows}] = total / dt_{context.label(op.runner.clock)} / {stop - start}",
        *close,
    ]


def record_spike(context: Context, op: Operation) -> list[str]:
    start, stop = op.event_range
    capacity = max(SPIKE_BUFFER_STEPS * (stop - start), 1 << 20)
    recording = _Recording(context, op, lambda: capacity)
    scope = Scope(context, own=Place("neuron"))
    results = scope.run(op)
    for name, variable in sorted(op.code.options["record_variables"].items()):
        value = results[f"_to_record_{name}"].code
        scope.lines.append(f"{recording.column(name, variable)}[{recording.rows}] = {value}")
    context.room.append(f"({capacity} - {recording.rows}) // {stop - start}")
    count = context.memory.variable(op.code.variables["count"])
    return [*scope.finish(), f"{recording.rows} += 1", f"{count}[neuron - {start}] += 1"]
