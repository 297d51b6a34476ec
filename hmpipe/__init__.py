"""A spiking Helmholtz machine, and a pipeline to sweep it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hmpipe.api import build_network, make_spec, open_run, open_runs, run_spec

__all__ = ["build_network", "make_spec", "open_run", "open_runs", "run_spec"]


def __getattr__(name: str) -> Any:
    """The scientific stack takes seconds to import, and the command line needs none of it."""
    if name not in __all__:
        raise AttributeError(f"module 'hmpipe' has no attribute '{name}'")
    from hmpipe import api

    return vars(api)[name]
