"""The stored runs of one target, through its manifest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import xarray as xr

from hmpipe.config.spec import RunSpec
from hmpipe.store.folder import Folder
from hmpipe.store.zarr_zip import read


@dataclass
class Stored:
    """One series."""

    folder: Folder
    entry: dict[str, Any]

    @property
    def labels(self) -> dict[str, Any]:
        return self.entry["labels"]

    @property
    def spec(self) -> RunSpec:
        return RunSpec.model_validate(self.entry["spec"])

    def load(self) -> xr.Dataset:
        parts = [read(self.folder.cell(cell), self.entry["key"]) for cell in self.entry["cells"]]
        whole = xr.concat(
            parts, "seed", data_vars="all", coords="minimal", compat="override", join="exact"
        )
        return whole.sel(seed=self.entry["seeds"])


@dataclass
class Results:
    folder: Folder
    config: dict[str, Any]
    entries: list[dict[str, Any]]

    def __iter__(self) -> Iterator[Stored]:
        return (Stored(self.folder, entry) for entry in self.entries)

    def where(self, **wanted: Any) -> "Results":
        """The series with this ``role`` or these labels."""
        entries = [
            entry
            for entry in self.entries
            if all(
                {**entry["labels"], "role": entry["role"]}.get(k) == v for k, v in wanted.items()
            )
        ]
        return Results(self.folder, self.config, entries)

    def split(self, ignoring: str) -> list["Results"]:
        """Into sets of series whose labels differ in one alone."""
        sets: dict[str, list[dict[str, Any]]] = {}
        for entry in self.entries:
            rest = {key: value for key, value in entry["labels"].items() if key != ignoring}
            sets.setdefault(repr(rest), []).append(entry)
        return [Results(self.folder, self.config, entries) for entries in sets.values()]
