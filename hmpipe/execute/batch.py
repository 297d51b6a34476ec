"""One simulation job: do the runs that are missing, and store each, or why it failed."""

import contextlib
import functools
import shlex
from collections.abc import Callable, Iterator

from distributed import Client

from hmpipe.execute.confirm import confirm, present_calibration
from hmpipe.execute.dispatch import Outcome, Run, dispatch
from hmpipe.execute.jobs import SimulationJob
from hmpipe.execute.workers import connect
from hmpipe.experiments.catalogue import cost
from hmpipe.plan.code import simulation_code
from hmpipe.plan.holdings import Holdings
from hmpipe.store.files import write_files
from hmpipe.store.folder import SeriesFolder, Store
from hmpipe.store.records import Description, Failure, Series


def _fail(folder: SeriesFolder, series: Series, seed: int, cause: str) -> None:
    Failure(message=f"Run failed: {series.name}, seed {seed}: {cause}").write(folder.failure(seed))


def _missing_runs(holdings: Holdings, series: Series) -> Iterator[Run]:
    holding, missing = holdings.of(series.spec), holdings.missing(series)
    description = holding.description
    if description is None:
        calibrated = present_calibration(holdings.store, series)
        if calibrated.error:
            for seed in missing:
                _fail(holding.folder, series, seed, calibrated.error)
            return
        description = Description(
            labels=series.labels | series.point,
            spec=series.spec.model_dump(mode="json"),
            code=simulation_code(),
            calibration=calibrated.values,
        )
        description.write(holding.folder.description)
    yield from (Run(series, seed, holding.folder, description.calibration) for seed in missing)


def _keep(run: Run, outcome: Outcome) -> None:
    path = run.folder.run(run.seed)
    if isinstance(outcome, str):
        hint = f"\n  Replay it with: hmpipe inspect {shlex.quote(str(path))}"
        _fail(run.folder, run.series, run.seed, outcome + hint)
    else:
        write_files({path: outcome})
        run.folder.failure(run.seed).unlink(missing_ok=True)


def simulate_batch(job: SimulationJob, cores: int, report: Callable[[int, float], None]) -> None:
    """``report`` is told how many runs have just been settled, and their estimated seconds."""
    store = Store(job.store)
    with contextlib.ExitStack() as stack:

        @functools.cache
        def client() -> Client:
            return stack.enter_context(connect(job.scheduler, cores))

        def simulate(runs: list[Run]) -> Iterator[tuple[Run, Outcome]]:
            if runs:
                yield from dispatch(client(), store, runs, is_shared=job.scheduler is not None)

        holdings, runs = confirm(store, job.series, simulate), list[Run]()
        for series in job.series:
            missing = list(_missing_runs(holdings, series))
            if settled := len(series.seeds) - len(missing):
                report(settled, settled * cost(series.spec).seconds)
            runs += missing
        for run, outcome in simulate(runs):
            _keep(run, outcome)
            report(1, cost(run.series.spec).seconds)
