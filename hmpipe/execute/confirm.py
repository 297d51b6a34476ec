"""Keep the runs that other code made, if the present code gives the same numbers.

The calibration and a few runs of each series are replayed. The verdict is stored beside the runs.
"""

import io
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator

from hmpipe.execute.dispatch import Outcome, Run
from hmpipe.plan.code import simulation_code
from hmpipe.plan.holdings import Holding, Holdings
from hmpipe.plan.identity import calibration_key
from hmpipe.store.files import StoreError
from hmpipe.store.folder import Store
from hmpipe.store.records import Calibrated, Replay, Series

Simulator = Callable[[list[Run]], Iterator[tuple[Run, Outcome]]]


def present_calibration(store: Store, series: Series) -> Calibrated:
    """What the calibration job has left."""
    if series.spec.microcircuit is None:
        return Calibrated()
    calibrated = Calibrated.read(store.calibration(calibration_key(series.spec.microcircuit)))
    if calibrated is None:
        raise StoreError("A calibration is missing or damaged. Give the same command again.")
    return calibrated


def _difference(run: Run, outcome: Outcome) -> str:
    from hmpipe.store.zarr_zip import decode, read  # A job with nothing to confirm needs no xarray.

    if isinstance(outcome, str):
        return f"the replay of seed {run.seed} fails with {outcome}"
    stored, replayed = read(run.folder.run(run.seed)), decode(zipfile.ZipFile(io.BytesIO(outcome)))
    old, new = (
        {name: value for name, value in each.summary.items() if not name.endswith("_seconds")}
        for each in (stored, replayed)
    )
    if stored.equals(replayed) and old == new:
        return ""
    if stored.provenance["cpu"] != replayed.provenance["cpu"]:
        return "a replay on another kind of CPU gives other numbers"
    return "a replay gives other numbers"


def _record(series: Series, holding: Holding, difference: str) -> None:
    assert holding.description is not None
    code = simulation_code()
    if difference:
        difference += f" ({holding.description.code.changes_to(code)})"
        print(f"hmpipe: redoing {series.name}: {difference}", file=sys.stderr, flush=True)
    Replay(code=code, difference=difference).write(holding.folder.replay(code.digest))


def _judge(holdings: Holdings, unconfirmed: list[Series], simulate: Simulator) -> None:
    replays: list[Run] = []
    for series in unconfirmed:
        holding = holdings.of(series.spec)
        assert holding.description is not None
        calibration = holding.description.calibration
        if present_calibration(holdings.store, series).values != calibration:
            _record(series, holding, "the calibration gives other numbers")
        else:
            seeds = holding.seeds_to_replay()
            replays += [Run(series, seed, holding.folder, calibration) for seed in seeds]
    differences: dict[str, list[str]] = {}
    for run, outcome in simulate(replays):
        found = differences.setdefault(run.folder.key, [])
        found.append(_difference(run, outcome))
        if len(found) == sum(other.folder == run.folder for other in replays):
            _record(run.series, holdings.of(run.series.spec), max(found))


def confirm(store: Store, wanted: Iterable[Series], simulate: Simulator) -> Holdings:
    """The store once every series is settled. Several releases may each have left one to try."""
    while True:
        holdings = Holdings(store)
        unconfirmed = [series for series in wanted if not holdings.of(series.spec).is_confirmed]
        if not unconfirmed:
            return holdings
        _judge(holdings, unconfirmed, simulate)
