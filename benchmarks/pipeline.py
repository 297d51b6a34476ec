"""What the pipeline adds to the simulation loops, and how it scales from one core to two."""

import shutil
import tempfile
from argparse import Namespace
from pathlib import Path

from benchmarks.commands import timed
from hmpipe.store.folder import read_attributes


def main(arguments: Namespace) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, seeds = Path(name), ("--config", f"seeds={arguments.seeds}")
        whole = timed(folder, "hmpipe", "run", "--cores", 2, *seeds)
        runs = [
            read_attributes(path)["summary"] for path in folder.glob("results/runs/**/*.zarr.zip")
        ]
        in_loops = sum(run["loop_seconds"] for run in runs)
        disk = sum(path.stat().st_size for path in folder.glob("results/**/*.*")) / 1e6
        print(
            f"{len(runs):,} runs on 2 cores: {whole}, {disk:.0f} MB,"
            f" {in_loops / whole.cpu_s:.1%} of CPU time in loops"
        )
        print(f"Nothing to do: {timed(folder, 'hmpipe', 'run', *seeds)}")
        shutil.rmtree(folder / "results/manifests")
        print(f"Redrawing everything: {timed(folder, 'hmpipe', 'run', '--cores', 2, *seeds)}")
        for cores in (1, 2):
            usage = timed(
                folder,
                "hmpipe",
                "run",
                "generative",
                "--cores",
                cores,
                *seeds,
                f"results_dir=on{cores}",
            )
            print(f"generative on {cores}: {usage}", flush=True)
