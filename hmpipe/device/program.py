"""A prepared network, which can be advanced again and again with new values and wiring."""

import gc
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from brian2 import prefs

from hmpipe.device.cache import Loop, compiled
from hmpipe.device.layout import Layout
from hmpipe.device.memory import Memory
from hmpipe.device.operations import UnsupportedFeatureError, operations, refuse_unsupported
from hmpipe.device.scope import Context
from hmpipe.device.source import LONGEST_STRETCH, generate

NEURON_STEPS_PER_CALL = 1 << 31  # about a second, after which Ctrl-C and reports get their turn


class Program:
    def __init__(self, network: Any, namespace: dict[str, Any], random_state: np.ndarray) -> None:
        self._network, self._random_state = network, random_state
        objects = network.sorted_objects
        refuse_unsupported(objects)
        self._clocks = sorted({obj.clock for obj in objects}, key=lambda c: (c.dt_, c.name))
        network._clocks = set(self._clocks)
        for clock in self._clocks:
            clock.set_interval(network.t, network.t)
            if not np.isclose(clock.dt_ / self._clocks[0].dt_, self._period(clock), 1e-12, 0):
                feature = "a clock whose dt is no whole multiple of the fastest clock's"
                raise UnsupportedFeatureError(feature, clock.name)
        network.before_run(namespace)
        self._operations = operations(objects)
        self._neurons = sum(
            len(op.code.owner) for op in self._operations if op.kind == "stateupdate"
        )
        self._layouts, self._layout_of = self._lay_out()
        self._loops: dict[Any, tuple[Loop, Memory]] = {}
        self._real = np.dtype(prefs.core.default_float_dtype).name
        self.source = ""
        self.loop_seconds = 0.0

    def _period(self, clock: Any) -> int:
        return round(float(clock.dt_ / self._clocks[0].dt_))

    def _lay_out(self) -> tuple[dict[str, Layout], dict[Any, Layout]]:
        """A layout for each Synapses object, by its name and by each of its variables."""
        visited = {
            op.synapses.name: op.synapses for op in self._operations if op.synapses is not None
        }
        layouts = {}
        layout_of: dict[Any, Layout] = {}
        for name, synapses in visited.items():
            indices = synapses.variables.indices
            own = {v for key, v in synapses.variables.items() if indices[key] == "_idx"}
            own = {v for v in own if getattr(v, "dynamic", False) and not v.scalar}
            # Code that finds a synapse by its number needs them in Brian2's order.
            numbered = any(
                variable in own and (place != "own" or op.synapses is None)
                for op in self._operations
                for variable, place, _ in op.accesses
            )
            layouts[name] = Layout(synapses, may_block=not numbered)
            layout_of |= dict.fromkeys(own, layouts[name])
        return layouts, layout_of

    def _loop(self) -> tuple[Loop, Memory]:
        for layout in self._layouts.values():
            layout.refresh()
        shapes = tuple(layout.shape for layout in self._layouts.values())
        if shapes not in self._loops:
            memory = Memory(self._layout_of, {v for op in self._operations for v in op.writes})
            state = self._random_state
            memory.add(
                "random_state",
                "uint32",
                lambda: state,
                lambda new: np.copyto(state, new),
                len(state),
            )
            context = Context(memory, self._layouts, self._real, self._period)
            self.source = generate(context, self._operations, self._clocks)
            self._loops[shapes] = compiled(self.source), memory
            gc.collect()  # The compiler leaves tens of megabytes in cycles.
        return self._loops[shapes]

    def run(self, duration_s: float, report: Callable[[float], None] | None = None) -> None:
        """Advance from the network's present time, with the values that its variables hold now."""
        fastest, end_s = self._clocks[0], self._network.t_ + duration_s
        first, last = (int(fastest._calc_timestep(t)) for t in (self._network.t_, end_s))
        loop, memory = self._loop()
        most = max(NEURON_STEPS_PER_CALL // (self._neurons + 64), LONGEST_STRETCH)
        step = first
        while step < last:
            memory.span = (step, min(last, step + most))
            arena, unpack = memory.pack()
            started = time.thread_time()
            step = loop(arena, *memory.span)
            self.loop_seconds += time.thread_time() - started
            unpack()
            self._network.t_ = step * fastest.dt_
            if report:
                report((step - first) / (last - first))
        self._network.t_ = end_s
        for clock in self._clocks:
            ticks = -(-last // self._period(clock))
            clock.variables["timestep"].set_value(ticks)
            clock.variables["t"].set_value(ticks * clock.dt_)
