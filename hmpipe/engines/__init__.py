"""The two ways to run one Brian2 network."""

import functools
from collections.abc import Callable, Hashable
from typing import TypeVar

from hmpipe.engines.base import Blueprint, Engine
from hmpipe.engines.cpp_standalone import CppStandalone
from hmpipe.engines.fused import Fused

Shape = TypeVar("Shape", bound=Hashable)
ENGINES: dict[str, type[Fused | CppStandalone]] = {"fused": Fused, "cpp_standalone": CppStandalone}


@functools.lru_cache(maxsize=4)
def engine_for(name: str, build: Callable[[Shape], Blueprint], shape: Shape) -> Engine:
    """Compiled code, which holds nothing of a run. It costs as much as one, so a few are kept."""
    return ENGINES[name](lambda: build(shape))
