"""What a config asks for, set against what is stored. Nothing here writes."""

import functools
from collections.abc import Iterable
from pathlib import Path

from hmpipe.config.base import ConfigError
from hmpipe.config.spec import Microcircuit
from hmpipe.experiments.catalogue import EXPERIMENTS, with_untrained
from hmpipe.grid.study import Study
from hmpipe.plan.drawings import Drawing
from hmpipe.plan.holdings import Holdings
from hmpipe.plan.identity import calibration_key, series_key
from hmpipe.plan.targets import SUMMARIES, needed_by
from hmpipe.store.folder import Folder, Store
from hmpipe.store.manifest import Settings, Sharing, config_text
from hmpipe.store.records import Calibrated, Claim, Series

MAX_RUNS = 2_000_000


def _place(key: str, name: str) -> Path:
    path = Path(name).expanduser()
    for blocked in filter(Path.is_file, (path, *path.parents)):
        raise ConfigError(f"{key}: {blocked} is a file; name a folder")
    return path


class Plan:
    def __init__(self, study: Study) -> None:
        self.study, self.config = study, study.config
        self.folder = Folder(_place("results_dir", self.config.results_dir))
        self.store = Store(_place("store_dir", self.config.store_dir or self.config.results_dir))
        self.holdings = Holdings(self.store)
        self.series = {
            name: with_untrained(each.series(study)) for name, each in EXPERIMENTS.items()
        }
        runs = sum(len(series.seeds) for listed in self.series.values() for series in listed)
        if runs > MAX_RUNS:
            raise ConfigError(
                f"seeds: the grid has {runs:,} runs, over the limit of {MAX_RUNS:,}; use fewer"
            )

    def distinct_series(self, targets: Iterable[str]) -> list[Series]:
        """With each run once, however many targets or labels share it."""
        found: dict[str, Series] = {}
        for series in (series for target in targets for series in self.series[target]):
            key = series_key(series.spec)
            first = found.setdefault(key, series)
            if first.seeds != series.seeds:
                found[key] = first.having(seeds=sorted({*first.seeds, *series.seeds}))
        return list(found.values())

    def claim(self, targets: Iterable[str]) -> Claim:
        """A series that is not yet confirmed may end up under either of two keys."""
        seeds = {
            key: series.seeds
            for series in self.distinct_series(targets)
            for key in (self.holdings.of(series.spec).folder.key, series_key(series.spec))
        }
        return Claim(
            results_dir=self.folder.root.resolve(),
            seeds=seeds,
            recordings=tuple(self.study.recordings),
        )

    def uncalibrated(self, series: Series) -> Microcircuit | None:
        """What must be calibrated before its runs. A series that has begun has its own values."""
        microcircuit, holding = series.spec.microcircuit, self.holdings.of(series.spec)
        if microcircuit is None or (holding.description and holding.is_confirmed):
            return None
        stored = Calibrated.read(self.store.calibration(calibration_key(microcircuit)))
        return None if stored and stored.values else microcircuit.as_calibrated

    def drawing(self, target: str) -> Drawing:
        config = self.config
        sources = list(needed_by(target, self.study)) if target in SUMMARIES else []
        if target == "report":
            sources.append("scorecard")
        settings = Settings(
            analysis=config.analysis,
            engine=config.engine,
            circuits=config.circuits,
            pooled_networks={n: c.pooled_networks for n, c in config.circuit_definitions.items()},
        )
        return Drawing(
            target=target,
            settings=settings,
            config=self._config_text,
            sharing=Sharing.of(self.folder, self.store),
            series=tuple(self.series.get(target, ())),
            sources=tuple(map(self.drawing, sources)),
        )

    @functools.cached_property
    def _config_text(self) -> str:
        places = {"results_dir", "store_dir", "cluster"}
        return config_text(self.config.model_dump(mode="json", exclude=places))
