"""Tables as CSV files, in which users' text stays text."""

import re

import pandas as pd

from hmpipe.labels import NAMING
from hmpipe.store.folder import Folder

FORMULA = re.compile(r"\s*[-+=@]")
NAMES = dict.fromkeys((*NAMING, "group", "claim", "note"), str)


def _as_text(cell: object) -> object:
    """A spreadsheet takes a leading apostrophe to mean that no formula follows."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def as_csv(table: pd.DataFrame) -> bytes:
    safe = table.assign(
        **{name: table[name].map(_as_text) for name in table.select_dtypes(exclude="number")}
    )
    return safe.to_csv(index=False, float_format="%.6g").encode()


def read_table(folder: Folder, name: str) -> pd.DataFrame:
    path = folder.root / "tables" / f"{name}.csv"
    return pd.read_csv(path, dtype=NAMES, keep_default_na=False, na_values=[""])
