"""What a config asks for, set against what a results folder holds. Nothing here writes."""

import functools
import itertools
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hmpipe.config.base import ConfigError
from hmpipe.config.spec import Tissue
from hmpipe.grid.cells import Cell, pack
from hmpipe.grid.identity import calibration_key, code_in, digest
from hmpipe.grid.series import Series
from hmpipe.grid.study import Study
from hmpipe.grid.targets import SUMMARIES, TARGETS, Figure, needed_by
from hmpipe.store.folder import SUFFIX, Folder, is_whole, read_json

MAX_RUNS = 2_000_000
DRAWING_CODE = ("analysis", "figures", "report", "store", "datasets")


def _current(name: str, path: Callable[[str], Path], usable: Callable[[Path], bool]) -> str:
    """A name for a job's output that exists only if the job has nothing to do.

    Snakemake sees no further than whether an output exists. So where one exists and is no longer
    good, as when one of its runs was deleted, the job gets an output with the next number.
    """
    stored = sorted(
        int(found.name.split(".")[1]) for found in path(name).parent.glob(path(f"{name}.*").name)
    )
    if stored and usable(path(f"{name}.{stored[-1]}")):
        return f"{name}.{stored[-1]}"
    return f"{name}.{stored[-1] + 1 if stored else 0}"


class Plan:
    def __init__(self, study: Study) -> None:
        self.study, self.config = study, study.config
        self.folder = Folder(Path(self.config.results_dir).expanduser())
        blocked = [p for p in (self.folder.root, *self.folder.root.parents) if p.is_file()]
        if blocked:
            raise ConfigError(f"results_dir: {blocked[0]} is a file; name a folder")
        self.series = {
            name: [series for expansion in target.expansions for series in expansion(study)]
            for name, target in TARGETS.items()
        }
        runs = sum(len(series.seeds) for listed in self.series.values() for series in listed)
        if runs > MAX_RUNS:
            raise ConfigError(
                f"seeds: the grid has {runs:,} runs, over the limit of {MAX_RUNS:,}; use fewer"
            )
        self._cells = pack(self.series, 60 * self.config.cluster.job_core_minutes)
        self._missing: dict[tuple[str, tuple[int, ...]], list[int]] = {}

    def missing(self, series: Series) -> list[int]:
        if (series.key, series.seeds) not in self._missing:
            folder = self.folder.series(series.spec.experiment, series.key)
            seeds = series.seeds
            if folder.is_dir():
                seeds = tuple(seed for seed in seeds if not is_whole(f"{folder}/{seed}{SUFFIX}"))
            self._missing[series.key, series.seeds] = list(seeds)
        return self._missing[series.key, series.seeds]

    @functools.cached_property
    def cells(self) -> dict[str, Cell]:
        """By the name of their file."""
        named = {}
        for cell in self._cells:
            complete = not any(self.missing(series) for series in cell.series)
            usable = is_whole if complete else lambda path: False
            named[_current(cell.name, self.folder.cell, usable)] = cell
        return named

    def cells_of(self, targets: Iterable[str]) -> dict[str, Cell]:
        wanted = set(targets)
        return {name: cell for name, cell in self.cells.items() if wanted & set(cell.targets)}

    @functools.cached_property
    def calibrations(self) -> dict[Tissue, str]:
        tissues = {s.spec.tissue for cell in self._cells for s in cell.series if s.spec.tissue}
        return {
            t: _current(calibration_key(t), self.folder.calibration, read_json) for t in tissues
        }

    def figures(self, target: str) -> list[Figure]:
        return list(TARGETS[target].figures(self.series[target])) if target in TARGETS else []

    def tables(self, target: str) -> list[str]:
        if target in SUMMARIES:
            return ["scorecard"] if target == "scorecard" else ["flagged_runs"]
        per_run = [f"{target}_runs"] * (TARGETS[target].has_run_table and bool(self.series[target]))
        return per_run + [figure.name for figure in self.figures(target)]

    def sources(self, target: str) -> list[str]:
        """The targets whose tables and figures a summary is made from."""
        drawn = needed_by(target, self.study) if target in SUMMARIES else ()
        return [*drawn, *["scorecard"] * (target == "report")]

    @functools.cached_property
    def manifests(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """For each target, a name that changes with all that its output depends on, and its content."""
        found: dict[str, tuple[str, dict[str, Any]]] = {}
        code, config = code_in(DRAWING_CODE), self.config.model_dump(mode="json")
        for target in (*TARGETS, *SUMMARIES):
            content = {
                "target": target,
                "config": config,
                "series": self._listing(target),
                "figures": [asdict(figure) for figure in self.figures(target)],
                "tables": self.tables(target),
                "sources": {source: found[source][0] for source in self.sources(target)},
            }
            shown = {key: config[key] for key in ("analysis", "tau2_ms", "experiments")}
            shown["pooled"] = {
                n: c.pooled_networks for n, c in self.config.circuit_definitions.items()
            }
            if target == "report":
                shown = {
                    key: value
                    for key, value in config.items()
                    if key not in ("results_dir", "cluster")
                }
            name = f"{target}-{digest([code, {**content, 'config': shown}])}"
            stacked = all(self.folder.cell(cell).exists() for cell in self.cells_of([target]))
            usable = read_json if stacked else lambda path: False
            found[target] = _current(name, self.folder.manifest, usable), content
        return found

    def _listing(self, target: str) -> list[dict[str, Any]]:
        homes = sorted(
            (s.key, name) for name, cell in self.cells_of([target]).items() for s in cell.series
        )
        cells = {
            key: [name for _, name in pairs]
            for key, pairs in itertools.groupby(homes, lambda p: p[0])
        }
        return [
            {
                "role": series.role,
                "labels": series.labels,
                "key": series.key,
                "seeds": series.seeds,
                "spec": series.spec.model_dump(mode="json"),
                "cells": cells[series.key],
            }
            for series in self.series.get(target, [])
        ]
