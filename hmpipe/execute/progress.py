"""Progress of a sweep. Jobs note it in files, so that it covers those on other machines."""

import threading
import time
from pathlib import Path

from rich import progress
from rich.console import Console

SUFFIX = ".progress"
PACE_OVER_S = 600
FIRST_LINE_S, LINES_APART_S = 3, 30


def note_runs(job: Path, runs: int, estimated_s: float) -> None:
    with job.with_suffix(SUFFIX).open("a") as file:
        file.write(f"{runs} {estimated_s:.6f}\n")


def _noted(jobs: Path) -> tuple[int, float]:
    lines = (line for path in jobs.glob(f"*{SUFFIX}") for line in path.read_text().splitlines(True))
    notes = [line.split() for line in lines if line.endswith("\n")]
    return sum(int(runs) for runs, _ in notes), sum(float(seconds) for _, seconds in notes)


class Watcher(threading.Thread):
    """Shows a bar on a terminal, and elsewhere a line now and then."""

    def __init__(self, jobs: Path, runs: int, work_s: float) -> None:
        super().__init__(daemon=True)
        self._jobs, self._runs, self._ended = jobs, runs, threading.Event()
        console = Console(stderr=True)
        self._bar = progress.Progress(
            "hmpipe: {task.description}",
            *([progress.BarColumn()] if console.is_terminal else []),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            "remaining",
            console=console,
            speed_estimate_period=PACE_OVER_S,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task(f"0 of {runs:,} runs", total=work_s)

    def run(self) -> None:
        done, next_line = 0, time.monotonic() + FIRST_LINE_S
        with self._bar as bar:
            while done < self._runs and not self._ended.wait(0.5):
                before, (done, seconds) = done, _noted(self._jobs)
                bar.update(
                    self._task, completed=seconds, description=f"{done:,} of {self._runs:,} runs"
                )
                if bar.disable and done > before > 0 and time.monotonic() > next_line:
                    bar.console.print(bar.get_renderable())
                    next_line = time.monotonic() + LINES_APART_S

    def end(self) -> None:
        self._ended.set()
        self.join()
