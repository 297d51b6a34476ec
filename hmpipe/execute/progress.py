"""Progress of a sweep, read from the results folder, so that it covers jobs on other machines."""

import sys
import threading
import time
from collections.abc import Iterable

from hmpipe.grid.cells import Cell
from hmpipe.grid.cost import cost
from hmpipe.grid.estimate import duration
from hmpipe.grid.plan import Plan
from hmpipe.store.folder import SUFFIX, is_whole


def watch(plan: Plan, cells: Iterable[Cell]) -> None:
    """Print a line now and then, until every missing run is stored."""
    waiting = [
        (
            plan.folder.series(s.spec.experiment, s.key),
            cost(s.spec).seconds,
            {f"{seed}{SUFFIX}" for seed in plan.missing(s)},
        )
        for cell in cells
        for s in cell.series
    ]
    runs, work = (
        sum(len(names) for *_, names in waiting),
        sum(each * len(names) for _, each, names in waiting),
    )

    def report() -> None:
        started, left = time.monotonic(), runs
        first: tuple[float, float] | None = None  # Calibration and start-up do not set the pace.
        while left:
            time.sleep(min(30, 3 + (time.monotonic() - started) / 20))
            for folder, _, names in waiting:
                if names and folder.is_dir():
                    names -= {p.name for p in folder.iterdir() if p.name in names and is_whole(p)}
            before, left = left, sum(len(names) for *_, names in waiting)
            if left == before:
                continue
            now, to_do = time.monotonic(), sum(each * len(names) for _, each, names in waiting)
            since, then = first if first and first[1] - to_do > 0.02 * work else (started, work)
            first = first or (now, to_do)
            remaining = duration(to_do * (now - since) / (then - to_do))
            done = f"{runs - left:,} of {runs:,} runs ({1 - to_do / work:.0%} of the work)"
            print(f"hmpipe: {done}, about {remaining} remaining", file=sys.stderr, flush=True)

    threading.Thread(target=report, daemon=True).start()
