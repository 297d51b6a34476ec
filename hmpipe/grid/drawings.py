"""What a target is to show, and whether its files show that."""

from hmpipe.grid.holdings import Holdings
from hmpipe.grid.identity import code_in, digest
from hmpipe.store.files import is_intact
from hmpipe.store.folder import Folder
from hmpipe.store.manifest import Manifest, Settings, last_drawn
from hmpipe.store.records import DrawnSeries, Record, Series

DRAWING_CODE = ("analysis", "figures", "report", "store", "datasets")


def with_digest(manifest: Manifest) -> Manifest:
    """The report alone shows the whole config."""
    shown = {"target", "settings", "series", "sources"}
    if manifest.target == "report":
        shown.add("config")
    content = manifest.model_dump(mode="json", include=shown)
    return manifest.model_copy(update={"digest": digest([code_in(DRAWING_CODE), content])})


def is_drawn(folder: Folder, manifest: Manifest) -> bool:
    drawn = last_drawn(folder, manifest.target)
    return drawn is not None and drawn.digest == manifest.digest and drawn.files_are_intact(folder)


class Drawing(Record):
    target: str
    settings: Settings
    config: str
    series: tuple[Series, ...]
    sources: tuple["Drawing", ...]  # of a summary

    def manifest(self, holdings: Holdings) -> Manifest:
        """As it would be if the target were drawn from the runs that are stored now."""
        return with_digest(
            Manifest(
                target=self.target,
                settings=self.settings,
                config=self.config,
                series=tuple(_as_stored(series, holdings) for series in self.series),
                sources={s.target: s.manifest(holdings).digest for s in self.sources},
            )
        )

    def is_current(self, folder: Folder, holdings: Holdings) -> bool:
        """Whether every file behind it and of it is there, intact, and of this config."""
        return (
            all(_is_whole(series, holdings) for series in self.series)
            and all(source.is_current(folder, holdings) for source in self.sources)
            and is_drawn(folder, self.manifest(holdings))
        )


def _is_whole(series: Series, holdings: Holdings) -> bool:
    store, folder = holdings.store, holdings.of(series.spec).folder
    beside = [folder.description, store.cell(folder.key)]
    beside += map(store.recording, series.spec.recordings)
    return not holdings.missing(series) and all(map(is_intact, beside))


def _as_stored(series: Series, holdings: Holdings) -> DrawnSeries:
    missing = holdings.missing(series)
    return DrawnSeries(
        role=series.role,
        labels=series.labels,
        point=series.point,
        tags=series.tags,
        task=series.spec.task,
        key=holdings.of(series.spec).folder.key,
        seeds=tuple(sorted(set(series.seeds).difference(missing))),
        failed=tuple(missing),
    )
