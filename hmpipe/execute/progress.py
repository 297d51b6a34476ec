"""Progress of a sweep. Jobs note it in files, so that it covers those on other machines."""

import sys
import threading
import time
from pathlib import Path

from hmpipe.grid.estimate import duration

SUFFIX = ".progress"


def note_run(job: Path, estimated_s: float) -> None:
    with job.with_suffix(SUFFIX).open("a") as file:
        file.write(f"{estimated_s:.6f}\n")


def watch(jobs: Path, runs: int, work_s: float) -> None:
    """Print a line now and then, until every run has ended."""

    def report() -> None:
        started, done = time.monotonic(), list[float]()
        first: tuple[float, float] | None = None  # Calibration and start-up do not set the pace.
        while len(done) < runs:
            time.sleep(min(30, 3 + (time.monotonic() - started) / 20))
            before = len(done)
            done = [float(n) for p in jobs.glob(f"*{SUFFIX}") for n in p.read_text().split()]
            if len(done) <= before:
                continue
            now, to_do = time.monotonic(), max(0, work_s - sum(done))
            since, then = first if first and first[1] - to_do > 0.02 * work_s else (started, work_s)
            first = first or (now, to_do)
            remaining = duration(to_do * (now - since) / (then - to_do))
            share = f"{len(done):,} of {runs:,} runs ({1 - to_do / work_s:.0%} of the work)"
            print(f"hmpipe: {share}, about {remaining} remaining", file=sys.stderr, flush=True)

    threading.Thread(target=report, daemon=True).start()
