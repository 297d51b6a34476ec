"""Why a run is to be simulated, found by comparing it with the nearest one that is stored."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hmpipe.grid.holdings import Holdings, describe
from hmpipe.grid.identity import run_code
from hmpipe.store.records import Series

SHOWN = 3
GRID_LABELS = ("circuit", "rule", "dataset", "group", "ratio")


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
    def __init__(self, holdings: Holdings) -> None:
        self._holdings = holdings

    @functools.cached_property
    def _stored(self) -> dict[tuple[Any, ...], list[dict[str, Any]]]:
        """Series that have a run, newest first, by experiment and place in the grid."""
        found: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
        for folder in sorted(
            self._holdings.store.all_series(), key=lambda f: -f.path.stat().st_mtime
        ):
            if folder.seeds() and (stored := describe(folder)):
                place = (folder.path.parent.name, *map(stored.labels.get, GRID_LABELS))
                found.setdefault(place, []).append(
                    {"spec": _flat(stored.spec | {"seed": 0}), "code": stored.code}
                )
        return found

    def why(self, series: Series, seeds: Iterable[int]) -> Iterator[str]:
        """A reason for each of these missing runs."""
        folder = self._holdings.of(series.spec).folder
        stored = set(folder.seeds())
        if stored:
            general = "new seeds, or runs that were interrupted or deleted"
        else:
            general = self._what_changed(series)
        failures = set(folder.path.glob("*.failed"))
        for seed in seeds:
            if seed in stored:
                yield "the stored file is damaged"
            else:
                yield (
                    "it failed before" if failures and folder.failure(seed) in failures else general
                )

    def _what_changed(self, series: Series) -> str:
        experiment = series.spec.experiment
        place = (experiment, *map(series.labels.get, GRID_LABELS))
        if place not in self._stored:
            for position, label in enumerate(GRID_LABELS, start=1):
                known = {other[position] for other in self._stored if other[0] == experiment}
                if known and place[position] is not None and place[position] not in known:
                    return f"new {label} {place[position]}"
            return "not run before"
        spec, code = _flat(series.spec.model_dump(mode="json")), run_code(series.spec)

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
