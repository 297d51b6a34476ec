"""Snakemake's jobs. Each holds all that it needs to know, fixed when the sweep is planned."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import Field

from hmpipe.config.spec import Microcircuit
from hmpipe.experiments.catalogue import cost
from hmpipe.grid.cost import calibration_cost, start_seconds
from hmpipe.plan.code import simulation_code
from hmpipe.plan.drawings import Drawing
from hmpipe.plan.identity import calibration_key, series_key
from hmpipe.plan.plan import Plan
from hmpipe.plan.targets import needed_by
from hmpipe.store.records import Code, Series, StoredRecord

SLOW_MACHINE = 4  # Time limits allow for a core this much slower than the estimates assume.
MORE_TIME = 4  # and each further attempt for one this much slower again
JOB_MB = 500


class Job(StoredRecord):
    name: str  # its rule, a hyphen, and what tells it from the others
    store: Path
    code: Code = Field(default_factory=simulation_code)
    needs: tuple[str, ...] = ()  # the names of the jobs that come first
    threads: int = 1
    core_seconds: float = 0
    longest_run_s: float = 0
    worker_mb: float = 0

    def runtime_minutes(self, threads: int, attempt: int) -> int:
        seconds = self.core_seconds / threads + self.longest_run_s
        return int(MORE_TIME ** (attempt - 1)) * (5 + math.ceil(SLOW_MACHINE * seconds / 60))

    def memory_mb(self, threads: int, attempt: int) -> int:
        return math.ceil((JOB_MB + threads * self.worker_mb) * (1 + attempt) / 2)


class CalibrationJob(Job):
    microcircuit: Microcircuit


class SimulationJob(Job):
    series: tuple[Series, ...]
    scheduler: str | None


class DrawingJob(Job):
    results: Path
    drawing: Drawing


def batches(work: Iterable[Series], most_seconds: float) -> Iterator[list[Series]]:
    """Split runs into jobs. Starting one costs as much as several runs, so they are filled up."""
    batch: list[Series] = []
    room = most_seconds
    for series in work:
        each, seeds = cost(series.spec).seconds, series.seeds
        while seeds:
            if room < each and batch:
                yield batch
                batch, room = [], most_seconds
            count = min(len(seeds), max(1, int(room / each)))
            batch.append(series.having(seeds=seeds[:count]))
            room, seeds = room - count * each, seeds[count:]
    if batch:
        yield batch


def _calibration_job(plan: Plan, microcircuit: Microcircuit) -> CalibrationJob:
    estimated = calibration_cost(microcircuit)
    return CalibrationJob(
        name=f"calibrate-{calibration_key(microcircuit)}",
        store=plan.store.root,
        core_seconds=estimated.seconds,
        worker_mb=estimated.memory_mb,
        microcircuit=microcircuit,
    )


def _simulation_job(plan: Plan, number: int, batch: list[Series], needs: set[str]) -> SimulationJob:
    costs, cluster = [cost(series.spec) for series in batch], plan.config.cluster
    seconds = sum(len(s.seeds) * each.seconds for s, each in zip(batch, costs, strict=True))
    runs = sum(len(series.seeds) for series in batch)
    # A further worker pays only if it gets at least as much work as its start costs.
    start = max(start_seconds(series.spec) for series in batch)
    threads = 1 if cluster.scheduler else min(runs, cluster.job_cores, math.ceil(seconds / start))
    return SimulationJob(
        name=f"simulate-{number}",
        store=plan.store.root,
        needs=tuple(sorted(needs)),
        threads=threads,
        core_seconds=seconds + start * threads,
        longest_run_s=max(each.seconds for each in costs),
        worker_mb=max(each.memory_mb for each in costs),
        series=tuple(batch),
        scheduler=cluster.scheduler,
    )


def plan_jobs(plan: Plan, targets: Iterable[str]) -> dict[str, Job]:
    """By name, the jobs that these targets need. What is current needs none."""
    jobs: dict[str, Job] = {}
    makers: dict[str, set[str]] = {}  # of each series
    with_runs = dict.fromkeys(name for target in targets for name in needed_by(target, plan.study))
    work = [s.having(seeds=plan.holdings.unsettled(s)) for s in plan.distinct_series(with_runs)]
    for number, batch in enumerate(batches(work, 60 * plan.config.cluster.job_core_minutes)):
        first = [_calibration_job(plan, t) for t in set(map(plan.uncalibrated, batch)) if t]
        job = _simulation_job(plan, number, batch, {job.name for job in first})
        jobs |= {each.name: each for each in (*first, job)}
        for series in batch:
            makers.setdefault(series_key(series.spec), set()).add(job.name)

    def add_drawing(drawing: Drawing) -> str | None:
        name = f"draw-{drawing.target}"
        if name not in jobs and not drawing.is_current(plan.folder, plan.holdings):
            needs = {job for s in drawing.series for job in makers.get(series_key(s.spec), ())}
            needs.update(filter(None, map(add_drawing, drawing.sources)))
            jobs[name] = DrawingJob(
                name=name,
                store=plan.store.root,
                needs=tuple(sorted(needs)),
                results=plan.folder.root,
                drawing=drawing,
            )
        return name if name in jobs else None

    for target in targets:
        add_drawing(plan.drawing(target))
    return jobs
