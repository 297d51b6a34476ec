"""A job's order: all that it needs to know, fixed when the sweep is planned."""

import math
from typing import Any

from hmpipe.config.spec import Tissue
from hmpipe.execute.fingerprint import fingerprint
from hmpipe.grid.cells import Cell
from hmpipe.grid.cost import calibration_cost, cost, start_seconds
from hmpipe.grid.plan import Plan
from hmpipe.grid.reasons import describe
from hmpipe.store.recordings import digests

SLOW_MACHINE = 4  # Time limits allow for a core this much slower than the estimates assume.
JOB_MB = 500


def _resources(seconds: float, threads: int, memory_mb: float) -> dict[str, Any]:
    return {"core_seconds": seconds, "threads": threads, "worker_mb": memory_mb}


def runtime_minutes(order: dict[str, Any], threads: int, attempt: int) -> int:
    return attempt * (5 + math.ceil(SLOW_MACHINE * order["core_seconds"] / threads / 60))


def memory_mb(order: dict[str, Any], threads: int, attempt: int) -> int:
    return math.ceil(
        (JOB_MB + order.get("cell_mb", 0) + threads * order["worker_mb"]) * (1 + attempt) / 2
    )


def cell_order(plan: Plan, cell: Cell) -> dict[str, Any]:
    entries: list[dict[str, Any]] = []
    seconds, runs, cell_mb = 0.0, 0, 0.0
    for series in cell.series:
        entry, tissue = describe(series), series.spec.tissue
        calibration = plan.calibrations[tissue] if tissue else None
        recordings = digests(entry["spec"])
        entries.append(
            entry
            | {
                "key": series.key,
                "seeds": series.seeds,
                "calibration": calibration,
                "recordings": recordings,
            }
        )
        runs += len(plan.missing(series))
        seconds += len(plan.missing(series)) * cost(series.spec).seconds
        cell_mb += 10 * len(series.seeds) * cost(series.spec).disk_bytes / 1e6
    # A further worker pays only if it gets at least as much work as its start costs.
    start, cluster = max(start_seconds(series.spec) for series in cell.series), plan.config.cluster
    threads = (
        1 if cluster.scheduler else max(1, min(runs, cluster.job_cores, math.ceil(seconds / start)))
    )
    return {
        "series": entries,
        "calibrations": sorted({e["calibration"] for e in entries if e["calibration"]}),
        "recordings": sorted({digest for e in entries for digest in e["recordings"]}),
        "scheduler": cluster.scheduler,
        "fingerprint": fingerprint(),
        "cell_mb": cell_mb,
        **_resources(
            seconds + start * threads, threads, max(cost(s.spec).memory_mb for s in cell.series)
        ),
    }


def calibration_order(tissue: Tissue) -> dict[str, Any]:
    estimated = calibration_cost(tissue)
    return {
        "tissue": tissue.as_calibrated.model_dump(mode="json"),
        "fingerprint": fingerprint(),
        **_resources(estimated.seconds, 1, estimated.memory_mb),
    }
