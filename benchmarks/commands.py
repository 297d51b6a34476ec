"""Time whole commands, and choose cases."""

import contextlib
import subprocess
import sys
import time
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass
class Usage:
    wall_s: float
    cpu_s: float  # of the whole machine, since Dask's workers are nobody's waited-for children
    largest_mb: float
    total_mb: float

    def __str__(self) -> str:
        memory = f"{self.largest_mb:.0f} MB in the largest process, {self.total_mb:.0f} MB in all"
        return f"{self.wall_s:.1f} s wall, {self.cpu_s:.1f} s CPU, {memory}"


def is_chosen(case: str, arguments: Namespace) -> bool:
    return not arguments.cases or case.startswith(tuple(arguments.cases))


def _busy_s() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def timed(folder: Path, *command: object) -> Usage:
    program = Path(sys.executable).with_name(str(command[0]))
    started, busy, largest, total = time.monotonic(), _busy_s(), 0.0, 0.0
    with (folder / "output.log").open("w") as log:
        process = subprocess.Popen(
            [program, *map(str, command[1:])], cwd=folder, stdout=log, stderr=log
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                root = psutil.Process(process.pid)
                sizes = [p.memory_info().rss / 1e6 for p in (root, *root.children(recursive=True))]
                largest, total = max(largest, *sizes), max(total, sum(sizes))
            time.sleep(min(1, 0.01 + (time.monotonic() - started) / 50))
    if process.returncode:
        sys.exit((folder / "output.log").read_text())
    return Usage(time.monotonic() - started, _busy_s() - busy, largest, total)
