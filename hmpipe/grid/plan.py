"""What a config asks for, set against what is stored. Nothing here writes."""

import functools
from collections.abc import Iterable
from pathlib import Path

from hmpipe.config.base import ConfigError
from hmpipe.config.spec import Tissue
from hmpipe.grid.drawings import Drawing
from hmpipe.grid.holdings import Holdings
from hmpipe.grid.identity import calibration_key, series_key
from hmpipe.grid.series import with_untrained
from hmpipe.grid.study import Study
from hmpipe.grid.targets import SUMMARIES, TARGETS, needed_by
from hmpipe.store.folder import Folder, Store
from hmpipe.store.manifest import Settings, config_text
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
        self.store = Store(self.folder.root)
        self.holdings = Holdings(self.store)
        self.series = {
            name: with_untrained(list(target.expand(study))) for name, target in TARGETS.items()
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
            first = found.setdefault(series_key(series.spec), series)
            if first.seeds != series.seeds:
                found[series_key(series.spec)] = first.with_seeds(
                    sorted({*first.seeds, *series.seeds})
                )
        return list(found.values())

    def claim(self, targets: Iterable[str]) -> Claim:
        wanted = self.distinct_series(targets)
        return Claim(
            results_dir=self.folder.root.resolve(),
            seeds={self.holdings.of(s.spec).folder.key: s.seeds for s in wanted},
            recordings=tuple(self.study.recordings),
        )

    def uncalibrated(self, series: Series) -> Tissue | None:
        """What must be calibrated before its runs. A series that has begun has its own values."""
        tissue = series.spec.tissue
        if tissue is None or self.holdings.of(series.spec).description:
            return None
        stored = Calibrated.read(self.store.calibration(calibration_key(tissue)))
        return None if stored and stored.values else tissue.as_calibrated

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
            series=tuple(self.series.get(target, ())),
            sources=tuple(map(self.drawing, sources)),
        )

    @functools.cached_property
    def _config_text(self) -> str:
        return config_text(self.config.model_dump(mode="json", exclude={"results_dir", "cluster"}))
