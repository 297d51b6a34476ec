"""Read two columns of rates from a CSV or .npy file. Nothing is guessed, clipped or skipped."""

import csv
import functools
import hashlib
import itertools
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hmpipe.config.base import ConfigError
from hmpipe.config.data import MAX_HZ, Source

MAX_BYTES = 250_000_000
MIN_ROWS = 10
HEADER_WITHIN = 50  # lines
DELIMITERS = ";\t,|"
SUMMARY = re.compile(r"\s*(grand |sub-?)?(totals?|sum|mean|average|median|sd|std)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Recording:
    training: np.ndarray
    held_out: np.ndarray

    @functools.cached_property
    def digest(self) -> str:
        """Of the numbers, so that saving the file another way costs no simulation."""
        parts = self.training.tobytes() + b"held out" + self.held_out.tobytes()
        return hashlib.sha256(parts).hexdigest()[:20]


@functools.lru_cache(maxsize=16)
def _read(path: Path, source: Source, splits: bool, version: object) -> Recording:
    values, lines = (_npy if path.suffix.lower() == ".npy" else _csv)(path, source.columns)
    if len(values) < MIN_ROWS:
        raise ConfigError(f"has {len(values)} rows of rates, and needs at least {MIN_ROWS}")
    _require(np.isfinite(values), values, lines, "is not a number; remove that row")
    if source.rescale:
        low, high = (values.min(), values.max()) if source.rescale == "auto" else source.rescale
        if low == high:
            raise ConfigError(f"has the one value {low:g} throughout, so it cannot be rescaled")
        remedy = f"is outside rescale, [{low:g}, {high:g}]; widen that, or use 'rescale: auto'"
        _require((low <= values) & (values <= high), values, lines, remedy)
        values = (values - low) / (high - low) * MAX_HZ
    remedy = "is outside 0–60 Hz; set 'rescale: auto' or 'rescale: [low, high]'"
    _require((values >= 0) & (values <= MAX_HZ), values, lines, remedy)
    shuffled = np.random.default_rng(0).permutation(values.astype(np.float32))
    held = min(max(round(source.held_out * len(values)), 1), len(values) - 1) * splits
    return Recording(shuffled[held:], shuffled[:held])


def read_recording(path: Path, source: Source, splits: bool) -> Recording:
    """A dataset's rows are split for scoring. A prior's are all used."""
    try:
        status = path.stat()
        if status.st_size > MAX_BYTES:
            raise ConfigError(f"is over the limit of {MAX_BYTES // 10**6} MB; use a part of it")
        return _read(path, source, splits, (status.st_size, status.st_mtime_ns))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except (ValueError, EOFError, csv.Error) as error:
        raise ConfigError(f"{path}: {error}") from None


def _require(good: np.ndarray, values: np.ndarray, lines: list[int] | None, complaint: str) -> None:
    if not good.all():
        row, column = np.argwhere(~good)[0]
        where = f"line {lines[row]}" if lines else f"row {row}"
        raise ConfigError(f"{where}: {values[row, column]:g} {complaint}")


def _npy(path: Path, columns: tuple[str, str] | None) -> tuple[np.ndarray, None]:
    with path.open("rb") as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
    if array.ndim != 2 or array.dtype.kind not in "fiu":
        raise ConfigError(
            f"holds {array.dtype} of shape {array.shape}; save numbers as (rows, columns)"
        )
    width = array.shape[1]
    chosen = columns or (("0", "1") if width == 2 else ("", ""))
    if not all(name.isdecimal() and int(name) < width for name in chosen):
        raise ConfigError(f"has shape {array.shape}; set 'columns' to two numbers below {width}")
    return array[:, [int(name) for name in chosen]].astype(float), None


def _is_number(cell: str) -> bool:
    return (
        re.fullmatch(r"\s*[-+−]?([\d.,]*\d[.,]?)(e[-+]?\d+)?\s*", cell, re.IGNORECASE) is not None
    )


def _plain(name: str) -> str:
    return " ".join(name.split()).casefold()


def _find_table(
    head: list[str], columns: tuple[str, str] | None
) -> tuple[str, int, list[int], int]:
    """The delimiter, the lines before the data, the two columns' positions, and the row width."""
    for number, line in enumerate(head):
        for delimiter in filter(line.__contains__, DELIMITERS):
            cells = [
                _plain(c)
                for c in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            ]
            if columns and all(_plain(name) in cells for name in columns):
                for name in columns:
                    if cells.count(_plain(name)) > 1:
                        raise ConfigError(f"has two columns called '{name}'; rename one")
                return delimiter, number + 1, [cells.index(_plain(n)) for n in columns], len(cells)
            filled = [k for k, cell in enumerate(cells) if cell]
            if not columns and any(_is_number(cells[k]) for k in filled):
                if len(filled) == 2 and all(_is_number(cells[k]) for k in filled):
                    return delimiter, number, filled, len(cells)
                if len(filled) > 1:
                    raise ConfigError(
                        f"line {number + 1} is not two numbers; name the two 'columns' to use"
                    )
    start = "".join(head[:2]).strip()[:80]
    wanted = (
        f"no header with the columns {list(columns)}" if columns else "no two columns of numbers"
    )
    raise ConfigError(
        f"has {wanted}. It starts {start!r}. Check 'columns', and save it as CSV UTF-8"
    )


def _csv(path: Path, columns: tuple[str, str] | None) -> tuple[np.ndarray, list[int]]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = list(itertools.islice(file, HEADER_WITHIN))
        delimiter, skipped, (first, second), width = _find_table(head, columns)
        body = itertools.chain(head[skipped:], file)
        reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
        cells: list[str] = []
        lines = []
        for row in reader:
            if not "".join(row).strip():
                continue
            line = skipped + reader.line_num
            if len(row) <= max(first, second) or "".join(row[width:]).strip():
                raise ConfigError(
                    f"line {line} has {len(row)} cells, not {width}; mend or remove it"
                )
            if width > 2 and SUMMARY.match(row[0]):
                raise ConfigError(f"line {line} is a summary, '{row[0]}', not a sample; remove it")
            cells += row[first], row[second]
            lines.append(line)
    return _numbers(cells, lines, delimiter).reshape(-1, 2), lines


def _numbers(cells: list[str], lines: list[int], delimiter: str) -> np.ndarray:
    commas = [k for k, cell in enumerate(cells) if "," in cell]
    if commas:
        thousands = all(re.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}\s*", cells[k]) for k in commas)
        if any("." in cell for cell in cells) or (thousands and delimiter != ";"):
            raise ConfigError(
                f"line {lines[commas[0] // 2]}: the comma in {cells[commas[0]]!r} may mark decimals or"
                " thousands; save the numbers with one decimal mark and no grouping"
            )
    values = np.empty(len(cells))
    for k, cell in enumerate(cells):
        try:
            values[k] = float(cell.replace(",", ".").replace("−", "-"))
        except ValueError:
            raise ConfigError(
                f"line {lines[k // 2]}: {cell!r} is not a number; mend or remove that row"
            ) from None
    return values
