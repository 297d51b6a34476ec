"""Every experiment of the paper, at a few seeds, on two cores and on one."""

import tempfile
from argparse import Namespace
from pathlib import Path

from benchmarks.commands import timed
from benchmarks.pipeline import loop_seconds


def main(arguments: Namespace) -> None:
    wall_s, seeds = {}, f"seeds={arguments.seeds or 4}"
    for cores in (2, 1):  # If the compile cache is cold, that counts against two cores.
        with tempfile.TemporaryDirectory() as name:
            usage = timed(Path(name), "hmpipe", "run", "--cores", cores, "--config", seeds)
            loops = loop_seconds(Path(name, "results"))
        wall_s[cores] = usage.wall_s
        print(f"{len(loops)} runs on {cores}: {usage}, {sum(loops):.0f} s in the loops", flush=True)
    print(f"Two cores are {wall_s[1] / wall_s[2]:.2f} times as fast as one.")
