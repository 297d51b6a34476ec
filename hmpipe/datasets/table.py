"""What every reader returns, and which of a file's columns are neurons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from hmpipe.config.base import ConfigError
from hmpipe.config.data import MAX_NEURONS, FileSettings

MAX_BYTES = 250_000_000
MAX_NUMBERS = 32_000_000  # in what a compressed file, or a list of spikes, unpacks to


@dataclass
class Table:
    values: np.ndarray  # [row, neuron], with NaN where one is missing
    names: list[str]
    place: Callable[[int], str] = "row {}".format  # of a row, in the user's file
    notes: list[str] = field(default_factory=list)  # on how it was read, for the plan


def plain(name: str) -> str:
    return " ".join(name.split()).casefold()


def listing(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"'{name:.40}'" for name in names[:most]) + more


def numbered(count: int) -> list[str]:
    return list(map(str, range(count)))


def find_columns(
    key: str, wanted: Sequence[str], names: Sequence[str], by_number: bool = True
) -> list[int]:
    """By name, in any letter case. If none of them is a name, by number from 0."""
    known = list(map(plain, names))
    if all(plain(name) in known for name in wanted):
        found = [known.index(plain(name)) for name in wanted]
    elif by_number and all(
        name.isdecimal() and int(name) < len(names) and name not in known for name in wanted
    ):
        found = list(map(int, wanted))
    else:
        absent = [name for name in wanted if plain(name) not in known]
        raise ConfigError(f"has no {listing(absent)}, only {listing(names)}; correct '{key}'")
    if len(set(found)) < len(found):
        raise ConfigError(f"has a column that '{key}' names twice; remove one")
    return found


def neurons(names: Sequence[str], settings: FileSettings, by_number: bool = True) -> list[int]:
    if settings.columns:
        return find_columns("columns", settings.columns, names, by_number)
    excluded = find_columns("exclude", settings.exclude, names, by_number)
    return [k for k in range(len(names)) if k not in excluded]


def require_few_enough(count: int, or_else: str = "") -> None:
    if count > MAX_NEURONS:
        raise ConfigError(
            f"has {count:,} neurons, over the limit of {MAX_NEURONS};"
            f" choose some with 'columns'{or_else}"
        )


def require_upright(rows: int, columns: int, settings: FileSettings) -> None:
    if columns > rows > 1 and settings.transpose is None:
        raise ConfigError(
            f"has {rows:,} rows and {columns:,} columns. Set 'transpose: true' if each row is a"
            " neuron, or 'transpose: false' if each is a sample"
        )


def from_matrix(matrix: np.ndarray, settings: FileSettings, names: Sequence[str] = ()) -> Table:
    """``names`` are those of its rows, if they are the neurons."""
    require_upright(len(matrix), matrix.shape[1], settings)
    if settings.transpose:
        matrix = matrix.T
    names = names or numbered(matrix.shape[1])
    chosen = neurons(names, settings)
    require_few_enough(len(chosen), ", or check 'transpose'")
    values = matrix if chosen == list(range(len(names))) else matrix[:, chosen]
    return Table(values, [names[k] for k in chosen], "sample {} (from 0)".format)
