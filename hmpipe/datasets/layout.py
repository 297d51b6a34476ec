"""Where the table in a text file starts, and how its cells are written.

The settings decide. Those that are not given follow from the first lines, if those leave no doubt.
"""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

from hmpipe.config.base import ConfigError
from hmpipe.config.data import FileSettings
from hmpipe.datasets.checks import is_time_or_label
from hmpipe.datasets.table import listing, numbered, plain

HEAD_LINES = 120
HEAD_CHARACTERS = 2_000_000
MAX_WIDTH = 50_000
NO_CHANCE = 8  # cells, from which a row that reads 0, 1, 2, ... is no sample
UNNAMED = "unnamed"
DELIMITERS = {"tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}  # by precedence
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null", "None", "<NA>")
NUMBER = re.compile(r"[-+−]?([\d.,]*\d[.,]?(e[-+]?\d+)?|inf)", re.IGNORECASE)
GROUPED = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Layout:
    delimiter: str
    decimal: str
    header_line: int  # 0 if there is none
    first_line: int
    skipped: frozenset[int]
    names: list[str]  # of the columns after the index
    has_index: bool  # the unnamed first column that pandas and R write

    @property
    def where_named(self) -> str:
        return (
            f"its header, line {self.header_line}, " if self.header_line else "with no header, it "
        )


def open_text(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _head(path: Path, skipped: frozenset[int]) -> Iterator[tuple[int, str]]:
    with open_text(path) as file:
        characters = 0
        for number, line in enumerate(iter(lambda: file.readline(HEAD_CHARACTERS), ""), start=1):
            if "\0" in line:
                raise ConfigError(
                    "is not UTF-8 text; save it as CSV UTF-8, or as .npy, .npz, .mat or .nwb"
                )
            if number not in skipped and line.strip():
                yield number, line.strip("\n").removeprefix("#")
                characters += len(line)
            if characters > HEAD_CHARACTERS:
                return


def _delimiter(lines: list[str]) -> str:
    """The first that most lines hold."""
    common = (d for d in DELIMITERS.values() if 2 * sum(d in line for line in lines) > len(lines))
    return next(common, " ")


def _decimal(body: list[Row], delimiter: str) -> str:
    numbers = [(row.line, cell) for row in body for cell in row.cells if NUMBER.fullmatch(cell)]
    commas = [(line, cell) for line, cell in numbers if "," in cell]
    if not commas or any("." in cell for _, cell in numbers):
        return "."
    if delimiter != ";" and all(GROUPED.fullmatch(cell) for _, cell in commas):
        raise ConfigError(
            f"line {commas[0][0]}: the comma in '{commas[0][1]}' may mark decimals or thousands."
            " Set 'decimal: \",\"', or save the numbers with no grouping"
        )
    return ","


def _counts_up(cells: list[str]) -> bool:
    return len(cells) > 1 and cells in (numbered(len(cells)), numbered(len(cells) + 1)[1:])


def _could_be_names(first: list[str], others: list[list[str]]) -> bool:
    """Whole numbers that are unlike the rows below may be the neurons' numbers."""
    if not all(map(str.isdecimal, first)) or len(set(first)) < len(first):
        return False
    whole = [row for row in others if all(map(str.isdecimal, row))]
    largest = max((int(cell) for row in whole for cell in row), default=-1)
    return _counts_up(first) or max(map(int, first)) > 1.5 * largest


def _header(rows: list[Row], width: int) -> tuple[Row | None, int]:
    """The last line of names above the numbers, and the first line to read as a sample."""
    lower = rows[len(rows) // 2 :]
    numeric = [
        k
        for k in range(width)
        if 2 * sum(bool(NUMBER.fullmatch(row.cell(k))) for row in lower)
        > sum(row.cell(k) not in MISSING for row in lower)
    ]
    cells = [[row.cell(k) for k in numeric] for row in rows]
    is_sample = (
        any(own) and all(c in MISSING or NUMBER.fullmatch(c) for c in own) for own in cells
    )
    start = next(itertools.compress(itertools.count(), is_sample), None)
    if start is None:
        raise ConfigError(
            f"has no rows of numbers. It starts {listing(rows[0].cells)};"
            " check 'delimiter' and 'skip_lines'"
        )
    first = rows[start]
    if not first.cell(0) and (_counts_up(first.cells[1:]) or first.cells[1:] == ["0"]):
        return first, first.line + 1  # as pandas writes columns that have no names
    above = next((row for row in reversed(rows[:start]) if any(row.cells[1:])), None)
    if above:
        numbers = [above.cell(k) for k in numeric if NUMBER.fullmatch(above.cell(k))]
        before = [row for row in rows[:start] if row.line == above.line - 1]
        if width > 2 and before and all(map(before[0].cell, range(1, width))):
            raise ConfigError(
                f"lines {before[0].line} and {above.line} may each be the names. Set"
                f" 'skip_lines: [{above.line}]' or 'skip_lines: [{before[0].line}]'"
            )
        if not numbers or _counts_up(numbers):
            return above, above.line + 1
    elif not _could_be_names([cell for cell in cells[start] if cell], cells[start + 1 :]):
        return None, first.line
    elif _counts_up(first.cells):
        has_counts = any(map(str.isdecimal, itertools.chain(*cells[start + 1 :])))
        if width >= NO_CHANCE or not has_counts:
            return first, first.line + 1
    doubtful = above or first
    raise ConfigError(
        f"line {doubtful.line} ({listing(doubtful.cells, 4)}) may be names or a sample. Set"
        " 'header: true' or 'header: false', and 'skip_lines' for any lines above it"
    )


def _is_index(cells: list[str]) -> bool:
    if all(map(str.isdecimal, cells)):
        return all(int(a) < int(b) for a, b in itertools.pairwise(cells))
    return len(set(cells)) == len(cells) and not any(map(NUMBER.fullmatch, cells))


def _has_index(header: Row, body: list[Row], width: int, delimiter: str) -> bool:
    """pandas leaves the cell above its index empty, and R's write.table leaves it out."""
    labels = [row.cell(0) for row in body]
    if len(header.cells) != width - 1:
        return header.cell(0) in ("", "Unnamed: 0") and any(labels)
    if not _is_index(labels):
        return False
    if any(row.cell(width - 1) for row in body):
        return True
    # Either the last column is empty, or each row ends with a delimiter.
    if is_time_or_label(header.cell(0)):
        return False
    if delimiter == "\t" and labels[0] == "1":
        return True
    raise ConfigError(
        f"line {header.line} has one cell fewer than the rows. Set 'index: false' if"
        f" '{header.cell(0):.40}' names the first column, or 'index: true' if it names the second"
    )


def _names(header: Row, body: list[Row], width: int, has_index: bool) -> list[str]:
    names = header.cells
    if has_index and len(names) == width - 1:
        names = ["", *names]
    if any(any(row.cells[len(names) : width]) for row in body):
        raise ConfigError(
            f"line {header.line} has {len(names)} names, and the rows below it have {width} cells."
            " Name each column, or check 'delimiter', 'decimal', 'index' and 'skip_lines'"
        )
    names = (names + [""] * width)[int(has_index) : max(width, len(names))]
    for name, count in Counter(map(plain, filter(None, names))).items():
        if count > 1:
            raise ConfigError(
                f"line {header.line} has two columns called '{name}'. Rename one, or if that line"
                f" is not the names, set 'skip_lines: [{header.line}]'"
            )
    return [name or f"{UNNAMED} {k}" for k, name in enumerate(names)]


def find_layout(path: Path, settings: FileSettings) -> Layout:
    skip = settings.skip_lines
    skipped = frozenset(range(1, skip + 1) if isinstance(skip, int) else skip)
    head = list(itertools.islice(_head(path, skipped), HEAD_LINES))
    lines = [line for _, line in head]
    delimiter = DELIMITERS[settings.delimiter] if settings.delimiter else _delimiter(lines)
    rows = [Row(number, split(line, delimiter)) for number, line in head]
    rows = [row for row in rows if any(row.cells)]
    if len(rows) < 2:
        raise ConfigError("has no rows to read; check the file, and 'skip_lines'")
    width = Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]
    if width > MAX_WIDTH:
        raise ConfigError(
            f"has over {MAX_WIDTH:,} columns; save it with a column for each neuron, or as .npy"
            " with 'transpose: true'"
        )
    if settings.header is None:
        header, first_line = _header(rows, width)
    else:
        header, first_line = (rows[0], rows[0].line + 1) if settings.header else (None, 1)
    body = [row for row in rows if row.line >= first_line]
    has_index = bool(settings.index)
    if header and settings.index is None:
        has_index = _has_index(header, body, width, delimiter)
    names = _names(header, body, width, has_index) if header else numbered(width - has_index)
    return Layout(
        delimiter=delimiter,
        decimal=settings.decimal or _decimal(body, delimiter),
        header_line=header.line if header else 0,
        first_line=first_line,
        skipped=skipped,
        names=names,
        has_index=has_index,
    )
