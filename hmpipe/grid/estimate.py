"""How many runs a target has, how many are missing and why, and what those will cost."""

from collections import Counter
from collections.abc import Iterable

from hmpipe.grid.cost import calibration_cost, cost
from hmpipe.grid.plan import Plan
from hmpipe.grid.reasons import Reasons
from hmpipe.store.records import Record


class Estimate(Record):
    runs: int
    cached: int
    to_run: int
    estimated_core_seconds: float
    estimated_disk_bytes: int
    reasons: dict[str, int]

    def __str__(self) -> str:
        counts = f"{self.runs:,} runs: {self.cached:,} cached, {self.to_run:,} to run"
        if not self.to_run:
            return counts
        hours, megabytes = self.estimated_core_seconds / 3600, self.estimated_disk_bytes / 1e6
        return f"{counts}, in about {hours:.2g} core-hours and {megabytes:,.1f} MB"


def estimate(plan: Plan, targets: Iterable[str], reasons: Reasons | None = None) -> Estimate:
    runs = to_run = 0
    seconds = disk = 0.0
    why: Counter[str] = Counter()
    uncalibrated = set()
    for series in plan.distinct_series(targets):
        missing, each = plan.holdings.missing(series), cost(series.spec)
        runs, to_run = runs + len(series.seeds), to_run + len(missing)
        seconds += each.seconds * len(missing)
        disk += 1.7 * each.disk_bytes * len(missing)  # A run is kept alone, and again in its cell.
        if missing:
            uncalibrated.add(plan.uncalibrated(series))
        if missing and reasons:
            why.update(reasons.why(series, missing))
    seconds += sum(calibration_cost(tissue).seconds for tissue in uncalibrated if tissue)
    return Estimate(
        runs=runs,
        cached=runs - to_run,
        to_run=to_run,
        estimated_core_seconds=round(seconds, 1),
        estimated_disk_bytes=round(disk),
        reasons=dict(why.most_common()),
    )


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
