"""One simulation job: do the runs that are missing, and store each, or why it failed."""

import shlex
from collections.abc import Callable, Iterator

from hmpipe.execute.dispatch import Run, dispatch
from hmpipe.execute.jobs import SimulationJob
from hmpipe.execute.workers import connect
from hmpipe.grid.cost import cost
from hmpipe.grid.holdings import Holdings
from hmpipe.grid.identity import calibration_key, run_code
from hmpipe.store.files import StoreError, write_files
from hmpipe.store.folder import SeriesFolder, Store
from hmpipe.store.records import Calibrated, Description, Failure, Series, title


def _fail(folder: SeriesFolder, series: Series, seed: int, cause: str) -> None:
    name = f"{series.spec.experiment}, {title(series.labels | series.point)}, seed {seed}"
    Failure(message=f"Run failed: {name}: {cause}").write(folder.failure(seed))


def _missing_runs(holdings: Holdings, series: Series) -> Iterator[Run]:
    holding, tissue = holdings.of(series.spec), series.spec.tissue
    description, missing = holding.description, holdings.missing(series)
    if description is None:
        calibrated: Calibrated | None = Calibrated()
        if tissue:
            calibrated = Calibrated.read(holdings.store.calibration(calibration_key(tissue)))
        if calibrated is None:
            raise StoreError("A calibration is missing or damaged. Give the same command again.")
        if calibrated.error:
            for seed in missing:
                _fail(holding.folder, series, seed, calibrated.error)
            return
        description = Description(
            labels=series.labels | series.point,
            spec=series.spec.model_dump(mode="json"),
            code=run_code(series.spec),
            calibration=calibrated.values,
        )
        description.write(holding.folder.description)
    yield from (Run(series, seed, holding.folder, description.calibration) for seed in missing)


def simulate_batch(job: SimulationJob, cores: int, report: Callable[[float], None]) -> None:
    """``report`` is told the estimated seconds of each run that ends."""
    store = Store(job.store)
    holdings = Holdings(store)
    runs = [run for series in job.series for run in _missing_runs(holdings, series)]
    if not runs:
        return
    with connect(job.scheduler, min(cores, len(runs))) as client:
        for run, outcome in dispatch(client, store, runs, is_shared=job.scheduler is not None):
            path = run.folder.run(run.seed)
            if isinstance(outcome, str):
                hint = f"\n  Replay it with: hmpipe inspect {shlex.quote(str(path))}"
                _fail(run.folder, run.series, run.seed, outcome + hint)
            else:
                write_files({path: outcome})
                run.folder.failure(run.seed).unlink(missing_ok=True)
            report(cost(run.series.spec).seconds)
