"""How many runs a target has, how many are missing and why, and what those will cost."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from hmpipe.grid.cells import Cell
from hmpipe.grid.cost import calibration_cost, cost
from hmpipe.grid.plan import Plan
from hmpipe.grid.reasons import Reasons

TOTALS = ("runs", "cached", "to_run", "estimated_core_seconds", "estimated_disk_bytes")


def estimate(plan: Plan, cells: Iterable[Cell], reasons: Reasons | None = None) -> dict[str, Any]:
    runs = to_run = 0
    seconds = disk = 0.0
    why: Counter[str] = Counter()
    tissues = set()
    for series in (series for cell in cells for series in cell.series):
        missing, each = plan.missing(series), cost(series.spec)
        runs, to_run = runs + len(series.seeds), to_run + len(missing)
        seconds += each.seconds * len(missing)
        disk += 1.7 * each.disk_bytes * len(missing)  # A run is kept alone, and again in its cell.
        if missing and series.spec.tissue:
            tissues.add(series.spec.tissue)
        if missing and reasons:
            why.update(reasons.why(series, missing))
    seconds += sum(
        calibration_cost(t).seconds
        for t in tissues
        if not plan.folder.calibration(plan.calibrations[t]).exists()
    )
    totals = (runs, runs - to_run, to_run, round(seconds, 1), round(disk))
    return {**dict(zip(TOTALS, totals, strict=True)), "reasons": dict(why.most_common())}


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def sentence(totals: dict[str, Any]) -> str:
    counts = f"{totals['runs']:,} runs: {totals['cached']:,} cached, {totals['to_run']:,} to run"
    if not totals["to_run"]:
        return counts
    hours, megabytes = totals["estimated_core_seconds"] / 3600, totals["estimated_disk_bytes"] / 1e6
    return f"{counts}, in about {hours:.2g} core-hours and {megabytes:,.1f} MB"
