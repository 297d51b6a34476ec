"""What an engine is: a Brian2 network that is built once, and advances whatever values it is given.

It remembers nothing from one call to the next, so any number of simulations can share it.
"""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import brian2 as b2
import numpy as np
from brian2.core.variables import ArrayVariable
from brian2.devices.device import Device, reset_device

from hmpipe.engines.preferences import own_preferences

WIRING = ("_synaptic_pre", "_synaptic_post")
Values = dict[str, np.ndarray]  # in SI units, by ``object.variable`` or by the name of a table


@dataclass
class Blueprint:
    """A network and its input tables."""

    network: b2.Network
    tables: dict[str, b2.TimedArray]

    def settable(self) -> dict[str, ArrayVariable]:
        """Every variable that a run may start from: state, parameters and wiring."""
        return {
            f"{group.name}.{name}": variable
            for group in self.network.objects
            if isinstance(group, b2.NeuronGroup | b2.Synapses)
            for name, variable in group.variables.items()
            if isinstance(variable, ArrayVariable)
            and (variable.name, variable.owner.name) == (name, group.name)
            and (name in WIRING or not (variable.read_only or name.startswith("_")))
        }

    def monitors(self) -> list[b2.StateMonitor | b2.SpikeMonitor]:
        return [o for o in self.network.objects if isinstance(o, b2.StateMonitor | b2.SpikeMonitor)]


class Engine(ABC):
    def __init__(self, build: Callable[[], Blueprint], device: Device, dtype: type) -> None:
        self.device, self._dtype = device, dtype
        with own_preferences(dtype), self._device_active():
            self.blueprint = build()
            self.dt_s: float = min(obj.clock.dt_ for obj in self.blueprint.network.objects)
            self._variables = self.blueprint.settable()
            self._recordings = {
                f"{monitor.name}.{name}": monitor.variables[name]
                for monitor in self.blueprint.monitors()
                for name in monitor.record_variables
            }
            self._prepare()
        self.as_built: Values = {
            name: np.array(v.get_value()) for name, v in self._variables.items()
        }
        self.as_built |= {name: t.values.copy() for name, t in self.blueprint.tables.items()}

    @contextlib.contextmanager
    def _device_active(self) -> Iterator[None]:
        b2.set_device(self.device, build_on_run=False)
        try:
            yield
        finally:
            reset_device()

    def advance(self, values: Values, steps: range, seed: int) -> tuple[Values, float]:
        """Simulate these time steps, and update the values in place.

        Returns what the monitors recorded in them, and the CPU seconds spent in the time loop.
        """
        with own_preferences(self._dtype):
            loop_seconds = self._run(values, steps.start * self.dt_s, len(steps) * self.dt_s, seed)
            for name, variable in self._variables.items():
                if not variable.constant:
                    values[name][...] = self._read(name)
            return {
                name: np.array(v.get_value()) for name, v in self._recordings.items()
            }, loop_seconds

    def _read(self, name: str) -> np.ndarray:
        """A variable as the last run left it."""
        return self._variables[name].get_value()

    @abstractmethod
    def _prepare(self) -> None:
        """Generate and compile the network's code, and leave its variables readable."""

    @abstractmethod
    def _run(self, values: Values, start_s: float, duration_s: float, seed: int) -> float:
        """Run from these values with empty monitors. Returns the CPU seconds of the time loop."""
