"""What a job and its workers must have in common with the plan."""

import functools
import platform
from importlib import metadata

from hmpipe.grid.identity import code_in

LIBRARIES = ("hmpipe", "brian2", "numba", "llvmlite", "numpy", "xarray", "zarr")
SIMULATION_CODE = ("datasets", "device", "engines", "experiments", "model")


class MismatchError(RuntimeError):
    pass


@functools.cache
def fingerprint() -> dict[str, str]:
    return {
        "python": ".".join(platform.python_version_tuple()[:2]),
        **{name: metadata.version(name) for name in LIBRARIES},
        "the model's code": code_in(SIMULATION_CODE),
    }


def require_same(planned: dict[str, str], who: str, remedy: str) -> None:
    here = fingerprint()
    differences = [
        f"{key} is {here.get(key)}, not {planned[key]}"
        for key in planned
        if here.get(key) != planned[key]
    ]
    if differences:
        raise MismatchError(f"{who} differs from the plan: {'; '.join(differences)}. {remedy}")
