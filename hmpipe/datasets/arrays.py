"""Matrices in NumPy's and MATLAB's files."""

import math
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

from hmpipe.config.base import ConfigError
from hmpipe.datasets.table import MAX_NUMBERS, listing

Shape = tuple[int, ...]


def _choose(shapes: Mapping[str, Shape], variable: str | None) -> str:
    """Before anything is unpacked."""
    matrices = [name for name, shape in shapes.items() if len(shape) > 1 and min(shape) > 1]
    if variable is None and len(matrices) == 1:
        variable = matrices[0]
    if variable is None or variable not in shapes:
        held = listing([f"{name} {shape}" for name, shape in shapes.items()]) or "nothing"
        raise ConfigError(f"holds {held}; set 'variable' to the name of a matrix of numbers")
    if math.prod(shapes[variable]) > MAX_NUMBERS:
        raise ConfigError(
            f"'{variable}' has over {MAX_NUMBERS:,} numbers, which is the limit; save a part of it"
        )
    return variable


def _npz(path: Path, variable: str | None) -> np.ndarray:
    with zipfile.ZipFile(path) as archive:
        shapes = {}
        for member in archive.namelist():
            with archive.open(member) as file:
                is_first_version = np.lib.format.read_magic(file) == (1, 0)
                if is_first_version:
                    header = np.lib.format.read_array_header_1_0(file)
                else:
                    header = np.lib.format.read_array_header_2_0(file)
            shapes[member.removesuffix(".npy")] = header[0]
        with archive.open(f"{_choose(shapes, variable)}.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)


def _mat(path: Path, variable: str | None) -> np.ndarray:
    try:
        name = _choose({name: shape for name, shape, _ in scipy.io.whosmat(path)}, variable)
    except NotImplementedError:
        raise ConfigError("is a MATLAB 7.3 file; save it again with save(..., '-v7')") from None
    except (scipy.io.matlab.MatReadError, IndexError, TypeError) as error:
        raise ConfigError(f"is no MATLAB file: {error}") from None
    matrix = scipy.io.loadmat(path, variable_names=[name])[name]
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


def read_matrix(path: Path, variable: str | None) -> np.ndarray:
    match path.suffix.lower():
        case ".npz":
            matrix = _npz(path, variable)
        case ".mat":
            matrix = _mat(path, variable)
        case _:
            matrix = np.asarray(np.lib.format.open_memmap(path, "r"))
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiub":
        raise ConfigError(
            f"holds {matrix.dtype!s:.60} of shape {matrix.shape}; save numbers as (samples, neurons)"
        )
    return matrix
