"""Compile generated source once for each machine type, whatever state the disk cache is in."""

import contextlib
import functools
import hashlib
import sys
import types
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.registry import cpu_target

SIGNATURE = "int64(uint8[::1], int64, int64)"
Loop = Callable[[np.ndarray, int, int], int]


def cache_directory() -> Path:
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir()) / "hmpipe"  # type: ignore[attr-defined]


@functools.cache
def compiled(source: str) -> Loop:
    # Different CPUs get different files: Numba's own index is not safe from concurrent writers.
    machine = cpu_target.target_context.codegen().magic_tuple()
    called = [Path(__file__).with_name(name).read_text() for name in ("lanes.py", "helpers.py")]
    identity = repr((source, called, machine, numba.__version__, sys.version))
    name = "loop_" + hashlib.sha256(identity.encode()).hexdigest()[:24]
    path = cache_directory() / name / f"{name}.py"
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, path, "exec"), vars(module))
    jit: Any = functools.partial(numba.njit, SIGNATURE, nogil=True, error_model="numpy")
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(uuid.uuid4().hex)
            draft.write_text(source)
            draft.replace(path)
        return jit(cache=True)(module.loop)
    except numba.core.errors.NumbaError:
        raise
    except Exception:  # A read-only or damaged cache can fail in any way that unpickling can.
        with contextlib.suppress(OSError):
            beside, elsewhere = path.parent / "__pycache__", path.parents[2].glob(f"{name}*")
            for file in (f for folder in (beside, *elsewhere) for f in folder.glob("*.nb?")):
                file.unlink()
        return jit()(module.loop)
