"""The default engine: the fused device, prepared once."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from hmpipe.device import FusedDevice
from hmpipe.engines.base import MONITORS, Blueprint, Engine


class Fused(Engine):
    def __init__(self, build: Callable[[], Blueprint], dtype: type = np.float32) -> None:
        super().__init__(build, FusedDevice(), dtype)

    def _prepare(self) -> None:
        network = self.blueprint.network
        self.program = self.device.prepare(network, {})
        self._monitors = [obj for obj in network.objects if isinstance(obj, MONITORS)]

    def _run(self, duration_s: float, seed: int) -> float:
        self.blueprint.network.t_ = 0.0
        for monitor in self._monitors:
            monitor.resize(0)
            monitor.variables["N"].set_value(0)
        self.device.seed(seed)
        before = self.program.loop_seconds
        self.program.run(duration_s)
        return self.program.loop_seconds - before

    def _array(self, name: str) -> np.ndarray:
        if name in self.blueprint.tables:
            return self.blueprint.tables[name].values
        return self._find(name).get_value()

    def get(self, name: str) -> np.ndarray:
        return np.array(self._array(name))

    def set(self, values: Mapping[str, ArrayLike]) -> None:
        for name, value in values.items():
            self._array(name)[...] = value
