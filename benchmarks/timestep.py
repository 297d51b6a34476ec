"""The main results at dt = 0.1 ms beside those at the default, on the same wirings."""

import json
import tempfile
from argparse import Namespace
from pathlib import Path

import pandas as pd

from benchmarks.commands import timed
from hmpipe.scorecard.verdicts import mean_of

EXPERIMENTS = ("generative", "delta_rule", "decoding")


def main(arguments: Namespace) -> None:
    sweeps = {name: {"experiment": name, "vary": {"dt_ms": [0.1, 0.5]}} for name in EXPERIMENTS}
    config = {
        "seeds": arguments.seeds or 4,
        "rules": ["bcm", "stdpi"],
        "datasets": ["d", "h"],
        "sweeps": sweeps,
    }
    with tempfile.TemporaryDirectory() as name:
        Path(name, "config.yaml").write_text(json.dumps(config))
        timed(Path(name), "hmpipe", "run", "sweeps")
        runs = pd.read_csv(Path(name, "results/tables/sweeps_runs.csv"))
    print(
        "| Measure | Rule | 0.5 ms | 0.1 ms | Paired difference, 95% interval |\n|---|---|---|---|---|"
    )
    for (measure, rule), rows in runs.groupby(["measure", "rule"]):
        wide = rows.pivot_table("value", "seed", "dt_ms")
        change = mean_of(wide[0.1] - wide[0.5])
        print(
            f"| {measure} | {rule} | {wide[0.5].mean():.3f} | {wide[0.1].mean():.3f} |"
            f" {change.ci_low:+.3f} to {change.ci_high:+.3f} |"
        )
