"""The runs that have failed or are flagged, as lines for a terminal."""

from collections.abc import Iterable

from hmpipe.plan.holdings import Holdings
from hmpipe.store.health import flags, read_attributes
from hmpipe.store.manifest import Manifest
from hmpipe.store.records import Failure, Series, title


def listed(kind: str, lines: list[str], most: int) -> str:
    more = [f"... and {len(lines) - most:,} more"] if len(lines) > most else []
    return "\n  ".join([f"{len(lines):,} {kind}", *lines[:most], *more])


def failures(holdings: Holdings, wanted: Iterable[Series]) -> list[str]:
    paths = (
        holdings.of(series.spec).folder.failure(seed)
        for series in wanted
        for seed in holdings.missing(series)
    )
    return [failure.message for failure in map(Failure.read, paths) if failure]


def flagged(holdings: Holdings, wanted: Iterable[Series], drawn: Iterable[Manifest]) -> list[str]:
    """A run that has been drawn has the flags of its table, which also know its score."""
    scored = {(run.key, run.seed): run.flags for manifest in drawn for run in manifest.flagged}
    lines = []
    for series in wanted:
        folder = holdings.of(series.spec).folder
        for seed in sorted(set(series.seeds).difference(holdings.missing(series))):
            found = scored.get((folder.key, seed))
            if found := found or flags(read_attributes(folder.run(seed)).summary):
                name = title(series.labels | series.point)
                lines.append(f"{found}: {series.spec.experiment}, {name}, seed {seed}")
    return lines
