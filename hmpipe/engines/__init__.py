"""The two ways to run one Brian2 network."""

import functools
import importlib
from collections.abc import Callable, Hashable
from typing import Any

from hmpipe.engines.base import Blueprint, Engine

CLASSES = {"fused": "Fused", "cpp_standalone": "CppStandalone"}


@functools.lru_cache(maxsize=4)
def engine_for(name: str, build: Callable[[Any], Blueprint], structure: Hashable) -> Engine:
    """Building costs as much as a run, so a process keeps its last few networks."""
    # Imported by name, so that one engine's code is no part of the other's runs.
    module = importlib.import_module(f"hmpipe.engines.{name}")
    return getattr(module, CLASSES[name])(lambda: build(structure))
