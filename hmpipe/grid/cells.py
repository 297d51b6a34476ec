"""Pack series into cells. A cell is one Snakemake job, and one Zarr of stacked runs."""

import itertools
from dataclasses import dataclass, replace

from hmpipe.grid.cost import cost
from hmpipe.grid.identity import digest
from hmpipe.grid.series import Series


@dataclass(frozen=True)
class Cell:
    targets: tuple[str, ...]  # exactly those that need every one of its runs
    series: tuple[Series, ...]

    @property
    def name(self) -> str:
        return f"{self.targets[0]}-{digest([(s.key, s.seeds) for s in self.series])}"


def pack(by_target: dict[str, list[Series]], job_seconds: float) -> list[Cell]:
    """Each run goes to one cell, and no target's cells hold a run that it does not need."""
    examples: dict[str, Series] = {}
    users: dict[str, dict[int, dict[str, None]]] = {}
    for target, all_series in by_target.items():
        for series in all_series:
            examples.setdefault(series.key, series)
            for seed in series.seeds:
                users.setdefault(series.key, {}).setdefault(seed, {})[target] = None
    shares: dict[tuple[str, ...], list[Series]] = {}
    for key, by_seed in users.items():
        ordered = sorted((tuple(targets), seed) for seed, targets in by_seed.items())
        for targets, pairs in itertools.groupby(ordered, key=lambda pair: pair[0]):
            seeds = tuple(seed for _, seed in pairs)
            shares.setdefault(targets, []).append(replace(examples[key], seeds=seeds))
    return [
        Cell(targets, tuple(part))
        for targets, share in shares.items()
        for part in _split(share, job_seconds)
    ]


def _split(share: list[Series], job_seconds: float) -> list[list[Series]]:
    parts: list[list[Series]] = [[]]
    room = job_seconds
    for series in share:
        each, seeds = cost(series.spec).seconds, series.seeds
        while seeds:
            if room < each and parts[-1]:
                parts.append([])
                room = job_seconds
            count = min(len(seeds), max(1, int(room / each)))
            parts[-1].append(replace(series, seeds=seeds[:count]))
            room, seeds = room - count * each, seeds[count:]
    return parts
