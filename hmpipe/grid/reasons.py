"""Why a run is to be simulated, found by comparing it with the nearest one that is stored."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hmpipe.grid.identity import run_code
from hmpipe.grid.series import Series
from hmpipe.store.folder import FAILED, SUFFIX, Folder, read_json

SHOWN = 3
GRID_LABELS = ("circuit", "rule", "dataset", "group", "ratio")


def describe(series: Series) -> dict[str, Any]:
    """What is stored beside a series' runs."""
    return {
        "labels": series.labels,
        "spec": series.spec.model_dump(mode="json", exclude={"seed"}),
        "code": run_code(series.spec),
    }


def _flat(value: Any, path: str = "") -> dict[str, Any]:
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        value = dict(enumerate(value))
    if not isinstance(value, Mapping):
        return {path: value}
    return {
        k: v for key in value for k, v in _flat(value[key], f"{path}.{key}".lstrip(".")).items()
    }


def _change(path: str, old: Any, new: Any) -> str:
    if path == "data.digest" or path == "prior.digest":
        return f"the content of the {path.split('.')[0]} file changed"
    for part in ("rule", "neuron"):
        if f".{part}." in path:
            return f"the {part}'s equations changed ({path.split(f'.{part}.')[1]})"
    key = path.removeprefix("model.").removeprefix("tissue.").removeprefix("anatomy.")
    return f"{key} changed from {old} to {new}"


class Reasons:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    @functools.cached_property
    def _stored(self) -> dict[tuple[Any, ...], list[dict[str, Any]]]:
        """Series that have a run, newest first, by experiment and place in the grid."""
        found: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
        paths = self._folder.root.glob("runs/*/*/series.json")
        for path in sorted(paths, key=lambda path: -path.stat().st_mtime):
            if (stored := read_json(path)) and any(path.parent.glob(f"*{SUFFIX}")):
                place = (path.parents[1].name, *map(stored["labels"].get, GRID_LABELS))
                found.setdefault(place, []).append(
                    {"spec": _flat(stored["spec"]), "code": stored["code"]}
                )
        return found

    def why(self, series: Series, seeds: Iterable[int]) -> Iterator[str]:
        """A reason for each of these missing runs."""
        files = {p.name for p in self._folder.series(series.spec.experiment, series.key).glob("*")}
        if any(name.endswith(SUFFIX) for name in files):
            general = "new seeds, or runs that were interrupted or deleted"
        else:
            general = self._what_changed(series)
        for seed in seeds:
            if f"{seed}{SUFFIX}" in files:
                yield "the stored file is damaged"
            else:
                yield "it failed before" if f"{seed}{FAILED}" in files else general

    def _what_changed(self, series: Series) -> str:
        experiment = series.spec.experiment
        place = (experiment, *map(series.labels.get, GRID_LABELS))
        if place not in self._stored:
            for position, label in enumerate(GRID_LABELS, start=1):
                known = {other[position] for other in self._stored if other[0] == experiment}
                if known and place[position] is not None and place[position] not in known:
                    return f"new {label} {place[position]}"
            return "not run before"
        wanted = describe(series)
        spec, code = _flat(wanted["spec"]), wanted["code"]

        def changes(stored: dict[str, Any]) -> list[str]:
            old = stored["spec"]
            keys = [
                _change(k, old.get(k), spec.get(k)) for k in old | spec if old.get(k) != spec.get(k)
            ]
            files = [
                name for name in stored["code"] | code if stored["code"].get(name) != code.get(name)
            ]
            same_engine = not any(key.startswith("engine") for key in keys)
            return keys + [f"code changed in {', '.join(files[:SHOWN])}"] * (
                bool(files) and same_engine
            )

        return "; ".join(min(map(changes, self._stored[place]), key=len)[:SHOWN])
