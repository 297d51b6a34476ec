"""Stock Brian2 C++ standalone, compiled once. Each run gets its values as arguments."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import brian2 as b2
import numpy as np
from brian2.devices.cpp_standalone.device import CPPStandaloneDevice
from numpy.typing import ArrayLike

from hmpipe.engines.base import WIRING, Blueprint, Engine

PLACEHOLDER_S = 12345.0


class _SeedFromEnvironment(int):
    """Brian2 writes the seed's repr into main.cpp, and adds an L."""

    def __repr__(self) -> str:
        return 'atol(getenv("HMPIPE_SEED")) + 0'


class CppStandalone(Engine):
    def __init__(self, build: Callable[[], Blueprint], dtype: type = np.float32) -> None:
        self._directory = tempfile.TemporaryDirectory(prefix="hmpipe-")
        super().__init__(build, CPPStandaloneDevice(), dtype)

    def _prepare(self) -> None:
        for variable in self._variables.values():
            if variable.name in WIRING:  # Spike queues are built from these after the arguments.
                variable.read_only = False
        self.device.apply_run_args()
        self.device.seed(_SeedFromEnvironment())
        self.blueprint.network.run(PLACEHOLDER_S * b2.second, namespace={})
        _, (_, lines) = next(entry for entry in self.device.main_queue if entry[0] == "run_network")
        duration = 'atof(getenv("HMPIPE_DURATION_S"))'
        lines[:] = [line.replace(f"run({PLACEHOLDER_S}", f"run({duration}") for line in lines]
        b2.prefs.devices.cpp_standalone.extra_make_args_unix = ["-j1"]  # A worker has one core.
        self.device.build(directory=self._directory.name, run=False, with_output=False)
        self._state = {name: table.values for name, table in self.blueprint.tables.items()}
        self._run(0.0, 0)  # Values can be read only after a run.

    def _run(self, duration_s: float, seed: int) -> float:
        arguments = []
        for name, values in self._state.items():
            if values.size:
                values.tofile(Path(self._directory.name, f"{name}.in"))
                key = f"{name}.values" if name in self.blueprint.tables else name
                arguments.append(f"{key}={name}.in")
        self.device.run_environment_variables.update(
            HMPIPE_SEED=str(seed), HMPIPE_DURATION_S=repr(duration_s)
        )
        with self._active(), np.errstate(over="ignore"):
            self.device.run(with_output=False, run_args=arguments)
        for name, variable in self._variables.items():
            if not variable.constant or name not in self._state:
                self._state[name] = np.array(variable.get_value())
        return float(self.device._last_run_time)

    def get(self, name: str) -> np.ndarray:
        if name in self._state:
            return self._state[name].copy()
        recording = self._find(name)
        if recording.ndim == 2:  # Brian2 works out the number of rows only where it has none.
            recording.size = (0, recording.size[1])
        return np.array(recording.get_value())

    def set(self, values: Mapping[str, ArrayLike]) -> None:
        for name, value in values.items():
            self._state[name][...] = value
