"""All that the Snakefile asks of the package."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hmpipe.config.base import ConfigError
from hmpipe.execute.orders import calibration_order, cell_order
from hmpipe.execute.progress import watch
from hmpipe.grid.estimate import estimate, sentence
from hmpipe.grid.plan import Plan
from hmpipe.grid.study import Study
from hmpipe.store.folder import Folder, read_json, write_json
from hmpipe.store.recordings import write_rows


class Sweep:
    """The plan, as Snakemake's main process sees it.

    A cluster job reads the Snakefile again. It has no plan, and goes by the order written for it,
    so that edits to the config change no job that is already queued.
    """

    def __init__(self, files: Sequence[Path], config: Mapping[str, Any], is_main: bool) -> None:
        self.targets: list[str] = []
        self._orders: dict[str, dict[str, Any]] = {}
        if is_main:
            try:
                self.plan = Plan(Study.load(files, config))
            except ConfigError as error:
                sys.exit(f"Config error: {error}")
            self.folder, self.targets = self.plan.folder, list(self.plan.manifests)

    def order(self, results: str, name: str) -> dict[str, Any]:
        if not self.targets:
            return read_json(Folder(Path(results)).order(name))
        if name not in self._orders:
            self._orders[name] = self._make_order(name)
        return self._orders[name]

    def _make_order(self, name: str) -> dict[str, Any]:
        if name in self.plan.cells:
            return cell_order(self.plan, self.plan.cells[name])
        tissues = {known: tissue for tissue, known in self.plan.calibrations.items()}
        return (
            calibration_order(tissues[name])
            if name in tissues
            else dict(self.plan.manifests.values())[name]
        )

    def manifest(self, target: str) -> str:
        return self.plan.manifests[target][0]

    def inputs(self, target: str) -> list[Path]:
        cells = [self.folder.cell(name) for name in self.plan.cells_of([target])]
        return cells + [
            path for source in self.plan.sources(target) for path in self.outputs(source)
        ]

    def outputs(self, target: str) -> list[Path]:
        """Everything that a target makes."""
        return [
            self.folder.manifest(self.manifest(target)),
            *self.shown(target),
            *self.unshown(target),
        ]

    def shown(self, target: str) -> list[Path]:
        """The outputs that go into Snakemake's own report."""
        figures = [self.folder.figure(figure.name, "png") for figure in self.plan.figures(target)]
        return figures + {
            "scorecard": [self.folder.table("scorecard")],
            "report": [self.folder.report],
        }.get(target, [])

    def unshown(self, target: str) -> list[Path]:
        tables = [
            self.folder.table(name) for name in self.plan.tables(target) if name != "scorecard"
        ]
        return tables + [
            self.folder.figure(figure.name, "pdf") for figure in self.plan.figures(target)
        ]

    def start(self, logs: Iterable[Any]) -> None:
        """Write the orders of the jobs that will run, which are named as their logs are."""
        names = [Path(str(log)).stem for log in logs]
        try:
            self._lock()
            for digest, recording in self.plan.study.recordings.items():
                write_rows(self.folder, digest, recording.training, recording.held_out)
            for name in names:
                write_json(self.folder.order(name), self.order("", name))
        except OSError as error:
            sys.exit(f"Cannot write to {self.folder.root}: {error.strerror}")
        cells = [self.plan.cells[name] for name in names if name in self.plan.cells]
        if cells:
            print(f"hmpipe: {sentence(estimate(self.plan, cells))}", file=sys.stderr, flush=True)
            watch(self.plan, cells)

    def _lock(self) -> None:
        """Unlike Snakemake's lock, this one ends with its process, however that ends."""
        self._held = FileLock(self.folder.lock, thread_local=False)
        try:
            self._held.acquire(timeout=0)
        except Timeout:
            print(
                f"hmpipe: waiting for another sweep in {self.folder.root}",
                file=sys.stderr,
                flush=True,
            )
            self._held.acquire()

    def finish(self) -> None:
        places = [
            p
            for p in (self.folder.root / "figures", self.folder.root / "tables", self.folder.report)
            if p.exists()
        ]
        print(
            "hmpipe: done. See",
            *(f"\n  {path.resolve()}" for path in places),
            file=sys.stderr,
            flush=True,
        )
