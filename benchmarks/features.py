"""Everything but the time loop, at the usual size and at ten times that."""

import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import hmpipe
from benchmarks.commands import timed
from hmpipe.config.data import FileSettings
from hmpipe.config.text import nested
from hmpipe.datasets.files import read_recording
from hmpipe.model.calibration import calibrate


def _seconds(action: Callable[[], Any]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def _one_run(experiment: str, changes: dict[str, Any], **labels: Any) -> float:
    spec = hmpipe.make_spec(experiment, config=nested(changes), **labels)
    hmpipe.run_spec(spec)
    return _seconds(partial(hmpipe.run_spec, spec))


def _measure(folder: Path, factor: int) -> dict[str, float]:
    rates = folder / "rates.csv"
    np.savetxt(rates, np.random.default_rng(0).uniform(0, 60, (100_000 * factor, 2)), "%.3f", ",")
    grid = ("--config", f"seeds={50 * factor}")
    stored = (
        *grid,
        "rules=computational",
        "datasets=[a,b]",
        "computational.phases=100",
        f"results_dir=r{factor}",
    )
    timed(folder, "hmpipe", "run", "generative", *stored)
    for stack in folder.glob(f"r{factor}/stacks/*"):
        stack.unlink()
    plan = timed(folder, "hmpipe", "plan", *grid)
    return {
        "A computational run, 250,000 phases (s)": _one_run(
            "generative",
            {"computational.phases": 250_000 * factor},
            rule="computational",
            dataset="f",
        ),
        "A kernels run, 200 s (s)": _one_run(
            "kernels", {"experiments.kernels.duration_s": 200 * factor}, rule="bcm"
        ),
        "Reading a CSV, 100,000 rows (s)": _seconds(partial(read_recording, rates, FileSettings())),
        "hmpipe plan, 50 seeds (s)": plan.wall_s,
        "Its memory (MB)": plan.largest_mb,
        "A dry run of Snakemake, 50 seeds (s)": timed(
            folder, "hmpipe", "run", *grid, "--dry-run"
        ).wall_s,
        "Stacking and drawing 150 runs (s)": timed(
            folder, "hmpipe", "run", "generative", *stored
        ).wall_s,
        "open_runs, 100 runs (s)": _seconds(
            partial(hmpipe.open_runs, folder / f"r{factor}", "generative")
        ),
    }


def main(arguments: Namespace) -> None:
    with tempfile.TemporaryDirectory() as name:
        usual, tenfold = (_measure(Path(name), factor) for factor in (1, 10))
        print("| Feature | Usual | Ten times |\n|---|---|---|")
        for feature in usual:
            print(f"| {feature} | {usual[feature]:.3g} | {tenfold[feature]:.3g} |")
        print(f"| hmpipe --help (s) | {timed(Path(name), 'hmpipe', '--help').wall_s:.2f} | |")
    microcircuit = hmpipe.make_spec(rule="stdpi", dataset="a").microcircuit
    assert microcircuit is not None
    print(f"| A calibration (s) | {_seconds(partial(calibrate, microcircuit)):.1f} | |")
