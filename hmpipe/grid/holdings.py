"""Which of the runs that a config asks for are in a store. Nothing here writes."""

from dataclasses import dataclass

from hmpipe.config.spec import RunSpec
from hmpipe.grid.identity import series_key
from hmpipe.store.files import is_intact
from hmpipe.store.folder import SeriesFolder, Store
from hmpipe.store.health import read_attributes
from hmpipe.store.records import Description, Series


def describe(folder: SeriesFolder) -> Description | None:
    """Every run repeats its series' description, so a damaged one is found again from them."""
    if description := Description.read(folder.description):
        return description
    for run in filter(is_intact, map(folder.run, folder.seeds())):
        attributes = read_attributes(run)
        return Description(
            format_version=attributes["format_version"],
            labels={},
            spec=attributes["spec"] | {"seed": 0},
            code=attributes["provenance"]["code"],
            calibration=attributes["calibration"],
        )
    return None


@dataclass(frozen=True)
class Holding:
    """Where a series is stored, or is to be."""

    folder: SeriesFolder
    description: Description | None


class Holdings:
    """A view at one moment: each file is verified once."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._holdings: dict[str, Holding] = {}
        self._intact: dict[tuple[str, int], bool] = {}

    def of(self, spec: RunSpec) -> Holding:
        key = series_key(spec)
        if key not in self._holdings:
            folder = self.store.series(spec.experiment, key)
            self._holdings[key] = Holding(folder, describe(folder))
        return self._holdings[key]

    def missing(self, series: Series) -> list[int]:
        folder = self.of(series.spec).folder
        if not folder.path.is_dir():
            return list(series.seeds)
        for seed in series.seeds:
            if (folder.key, seed) not in self._intact:
                self._intact[folder.key, seed] = is_intact(folder.run(seed))
        return [seed for seed in series.seeds if not self._intact[folder.key, seed]]
