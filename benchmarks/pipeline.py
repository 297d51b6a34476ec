"""The whole paper on two cores: its cost, the share spent in the loops, and redrawing it."""

import shutil
import tempfile
from argparse import Namespace
from pathlib import Path

from benchmarks.commands import timed
from hmpipe.store.folder import SUFFIX
from hmpipe.store.health import read_attributes


def loop_seconds(results: Path) -> list[float]:
    paths = results.glob(f"runs/*/*/*{SUFFIX}")
    return [read_attributes(path).summary["loop_seconds"] for path in paths]


def measure(folder: Path, *command: object) -> None:
    whole, results = timed(folder, *command), folder / "results"
    loops = loop_seconds(results)
    disk_mb = sum(path.stat().st_size for path in results.rglob("*") if path.is_file()) / 1e6
    print(f"{len(loops):,} runs: {whole}, {disk_mb:.0f} MB on disk")
    print(f"In the loops: {sum(loops):.0f} s, {sum(loops) / whole.cpu_s:.1%} of the CPU time")
    print(f"Nothing to do: {timed(folder, *command)}")
    shutil.rmtree(results / "manifests")
    print(f"Redrawing everything: {timed(folder, *command)}", flush=True)


def main(arguments: Namespace) -> None:
    seeds = f"seeds={arguments.seeds or 50}"
    with tempfile.TemporaryDirectory() as name:
        measure(Path(name), "hmpipe", "run", "--cores", 2, "--config", seeds)
