"""Tables in text files. pandas parses them a block at a time, so that memory holds only numbers."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hmpipe.config.base import ConfigError, within
from hmpipe.config.data import FileSettings
from hmpipe.datasets.checks import is_time_or_label
from hmpipe.datasets.layout import MISSING, UNNAMED, Layout, find_layout, open_text, split
from hmpipe.datasets.table import (
    MAX_BYTES,
    Table,
    from_matrix,
    listing,
    neurons,
    require_few_enough,
    require_upright,
)

BLOCK_CHARACTERS = 2_000_000
INDEX = -1  # the label of the unnamed first column; the others have their numbers from 0
SUMMARY = re.compile(
    r"\s*(grand |sub-?)?(totals?|sum|mean|average|avg|median|sd|std)\b", re.IGNORECASE
)


def _without_skipped(block: str, first: int, layout: Layout) -> str:
    """Blank lines take their place, so that a row's position still tells its line."""
    last = first + block.count("\n")
    if first >= layout.first_line and not any(first <= n < last for n in layout.skipped):
        return block
    lines = enumerate(block.split("\n"), start=first)
    return "\n".join("" if n < layout.first_line or n in layout.skipped else s for n, s in lines)


def _misfit(block: str, first: int, layout: Layout, width: int) -> ConfigError:
    for number, line in enumerate(block.split("\n"), start=first):
        cells = split(line, layout.delimiter)
        if line.count('"') % 2:
            return ConfigError(
                f"line {number} has a quote that it does not close; keep each cell on one line"
            )
        if any(cells[width:]) or len(cells) > width + 1:
            return ConfigError(
                f"line {number} has {len(cells)} cells, not {width}. Mend it, list it in"
                " 'skip_lines', or check 'delimiter'"
            )
    return ConfigError(f"is no table after line {first}; check 'delimiter'")


def _parsed(block: str, first: int, layout: Layout) -> pd.DataFrame:
    width = len(layout.names) + layout.has_index
    ruler = layout.delimiter.join("0" * (width + 1))  # A longer row is then an error to pandas.
    try:
        frame = pd.read_csv(
            io.BytesIO(f"{ruler}\n{block}".replace("−", "-").encode()),
            sep=r"\s+" if layout.delimiter == " " else layout.delimiter,
            decimal=layout.decimal,
            header=None,
            na_values=MISSING,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        ).iloc[1:]
    except pd.errors.ParserError:
        raise _misfit(block, first, layout, width) from None
    if frame.pop(width).notna().any() or len(frame) != block.count("\n"):
        raise _misfit(block, first, layout, width)
    frame.index = pd.RangeIndex(first, first + len(frame))
    frame.columns = pd.RangeIndex(INDEX if layout.has_index else 0, len(layout.names))
    unlabelled = frame[frame.iloc[:, 0].isna()]
    valueless = unlabelled.index[unlabelled.isna().to_numpy().all(1)]
    if valueless.empty:
        return frame
    lines = block.split("\n")  # A row of NaN is missing values, and not a blank row.
    return frame.drop(
        [n for n in valueless if not lines[n - first].strip(layout.delimiter + ' \t"')]
    )


def _refuse_summaries(frame: pd.DataFrame) -> None:
    for _, column in frame.select_dtypes(exclude="number").items():
        for line, cell in column.dropna().drop_duplicates().items():
            if SUMMARY.match(str(cell)):
                raise ConfigError(
                    f"line {line} is a summary, '{cell:.40}', and not a sample. Remove it, or set"
                    f" 'skip_lines: [{line}]'"
                )


def blocks(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    """The rows that are not blank, each labelled with its line."""
    with open_text(path) as file:
        first = 1
        while block := file.read(BLOCK_CHARACTERS) + file.readline():
            block = _without_skipped(block.removesuffix("\n") + "\n", first, layout)
            frame = _parsed(block, first, layout)
            _refuse_summaries(frame)
            yield frame
            first += block.count("\n")


def numbers(frame: pd.DataFrame, columns: Sequence[int], layout: Layout) -> np.ndarray:
    chosen = frame[list(columns)]
    for k, cells in chosen.select_dtypes(exclude="number").items():
        text = cells.astype("string").str.strip()
        text = text.mask(text.isin(MISSING))
        swapped = text.str.translate(str.maketrans(",.", ".,")) if layout.decimal == "," else text
        parsed = pd.to_numeric(swapped, errors="coerce").astype(float)
        for line, cell in text[text.notna() & parsed.isna()].items():
            raise ConfigError(
                f"line {line}: '{cell:.40}' in column '{layout.names[k]}' is not a number. Mend it,"
                " list the line in 'skip_lines' or the column in 'exclude', or check 'decimal' and"
                " 'delimiter'"
            )
        chosen = chosen.copy()
        chosen[k] = parsed
    return chosen.to_numpy(float)


def _line_of(path: Path, layout: Layout, row: int) -> str:
    """Only an error needs it, so the file is read again."""
    for frame in blocks(path, layout):
        if row < len(frame):
            break
        row -= len(frame)
    return f"line {frame.index[row]}"


def _notes(layout: Layout) -> list[str]:
    header = f"names on line {layout.header_line}" if layout.header_line else "no header"
    return [f"{header}; the unnamed index is left out" if layout.has_index else header]


def _transposed(path: Path, layout: Layout, settings: FileSettings) -> Table:
    """A first column of text, of labels or of the index names the neurons."""
    parts, names = [], []
    for frame in blocks(path, layout):
        first = frame.iloc[:, 0]
        is_text = first.notna().all() and first.astype(str).str.contains(r"^[^\W\d]").all()
        if layout.has_index or is_text or is_time_or_label(layout.names[0]):
            names += [str(name).removesuffix(".0") for name in first]
            frame = frame.iloc[:, 1:]
        parts.append(numbers(frame, frame.columns, layout).astype(np.float32))
    matrix = np.concatenate(parts)
    is_empty = np.isnan(matrix).all(0)
    table = from_matrix(matrix[:, ~is_empty], settings, names)
    table.notes = ["a row for each neuron"]
    if is_empty.any():
        table.notes.append(f"{is_empty.sum():,} empty columns left out")
    return table


def _filled(path: Path, layout: Layout, chosen: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The numbers, which are never held twice, and which of the columns have any."""
    with open_text(path) as file:
        lines = 1 + sum(part.count("\n") for part in iter(lambda: file.read(BLOCK_CHARACTERS), ""))
    most_rows = min(lines, 1 + MAX_BYTES // max(1, len(chosen)))  # A cell takes a byte at least.
    values, rows = np.empty((most_rows, len(chosen)), np.float32), 0
    has_values = np.zeros(len(chosen), bool)
    for frame in blocks(path, layout):
        part = values[rows : rows + len(frame)] = numbers(frame, chosen, layout)
        has_values |= ~np.isnan(part).all(0)
        rows += len(frame)
    return values[:rows], has_values


def _only(values: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    """Some columns, moved to the left in place."""
    for part in np.array_split(values, 100):
        part[:, : is_kept.sum()] = part[:, is_kept]
    return values[:, : is_kept.sum()]


def read_text(path: Path, settings: FileSettings) -> Table:
    layout = find_layout(path, settings)
    if settings.transpose:
        return _transposed(path, layout, settings)
    with within(layout.where_named):
        chosen = neurons(layout.names, settings)
    # Spreadsheets pad a table with empty columns.
    named = {k for k, name in enumerate(layout.names) if not name.startswith(UNNAMED)}
    require_few_enough(len(named.intersection(chosen)), ", or check 'transpose'")
    values, has_values = _filled(path, layout, chosen)
    names, notes = np.array(layout.names)[chosen], _notes(layout)
    if not has_values.all() and not settings.columns:
        notes.append(f"left out as empty: {listing(names[~has_values].tolist())}")
        values, names = _only(values, has_values), names[has_values]
    require_upright(len(values), len(named) if settings.columns else len(names), settings)
    return Table(values, names.tolist(), lambda row: _line_of(path, layout, row), notes)
