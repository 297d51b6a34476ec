"""What an engine is: a Brian2 network that is built once, then given values and run many times."""

import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import brian2 as b2
import numpy as np
from brian2.core.variables import ArrayVariable
from brian2.devices.device import reset_device
from numpy.typing import ArrayLike

WIRING = ("_synaptic_pre", "_synaptic_post")
MONITORS = (b2.StateMonitor, b2.SpikeMonitor)
State = dict[str, np.ndarray]


@dataclass
class Blueprint:
    """A network and its input tables. Values are known as ``object.variable``, or by table name."""

    network: Any
    tables: dict[str, Any]

    def variable(self, name: str) -> Any:
        owner, variable = name.split(".")
        return self.network[owner].variables[variable]

    def settable(self) -> dict[str, Any]:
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


class Engine(ABC):
    def __init__(self, build: Callable[[], Blueprint], device: Any, dtype: type) -> None:
        self.device, self._dtype = device, dtype
        with self._active():
            self.blueprint = build()
            self._find = functools.cache(self.blueprint.variable)
            self._variables = self.blueprint.settable()
            self._prepare()
        self._as_built = self.state()

    @contextlib.contextmanager
    def _active(self) -> Iterator[None]:
        """Brian2's device and precision are global. Leave them as they were found."""
        before = b2.prefs.core.default_float_dtype
        b2.set_device(self.device, build_on_run=False)
        b2.prefs.core.default_float_dtype = self._dtype
        try:
            yield
        finally:
            b2.prefs.core.default_float_dtype = before
            reset_device()

    def state(self) -> State:
        return {name: self.get(name) for name in self._variables}

    def reset(self) -> None:
        self.set(self._as_built)

    def run(self, duration_s: float, seed: int) -> float:
        """Run on from the present state, with time and monitors starting at 0.

        Returns the CPU seconds spent in the time loop.
        """
        spent = self._run(duration_s, seed)
        times = [n for n in self._variables if n.endswith((".lastspike", ".lastupdate"))]
        self.set({name: self.get(name) - duration_s for name in times})
        return spent

    @abstractmethod
    def _prepare(self) -> None: ...

    @abstractmethod
    def _run(self, duration_s: float, seed: int) -> float: ...

    @abstractmethod
    def get(self, name: str) -> np.ndarray:
        """A copy of a variable or of a monitor's recording, in SI units."""

    @abstractmethod
    def set(self, values: Mapping[str, ArrayLike]) -> None: ...
