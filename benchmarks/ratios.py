"""Every ratio that the README gives, from one sitting."""

import json
import os
import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from statistics import geometric_mean

from benchmarks import engines, stock
from benchmarks.commands import is_chosen, timed
from benchmarks.networks import FURTHER, STANDARD, Standard
from hmpipe.device.cpu import has, machine

ROOT = Path(__file__).parents[1]
EARLIER_COMMIT = "ec6b4ec"
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt"}
EXTRA_SEEDS = 30
TRAINING_S, TEST_S = 5000, 1000


def _last_line(*arguments: object, tree: Path = ROOT, **environment: str) -> str:
    """Of what Python prints, with hmpipe taken from this tree."""
    environment = {**os.environ, "PYTHONPATH": str(tree), **environment}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, cwd=tree, env=environment, text=True).splitlines()[-1]


def _head(*columns: str) -> None:
    print()
    _row(*columns)
    print("|---" * len(columns) + "|")


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _end_to_end() -> float:
    """Simulated seconds for each CPU second that more seeds add to a whole command."""
    config = {
        "rules": ["stdpi"],
        "datasets": ["d"],
        "training": {"duration_s": TRAINING_S},
        "experiments": {"generative": {"test_samples": 2 * TEST_S, "test_sample_ms": 500}},
        "circuit_definitions": {"paper": {"connection_probability": engines.HALF}},
    }
    cpu_s = []
    with tempfile.TemporaryDirectory() as name:
        # The first command calibrates. The second adds 2 seeds, and the third 2 and the extra ones.
        for seeds in (2, 4, 6 + EXTRA_SEEDS):
            Path(name, "study.yaml").write_text(json.dumps(config | {"seeds": seeds}))
            command = "hmpipe", "run", "generative", "--cores", 1, "--configfile", "study.yaml"
            cpu_s.append(timed(Path(name), *command).cpu_s)
    # Each seed's network is tested twice: after training, and untrained.
    return EXTRA_SEEDS * (TRAINING_S + 2 * TEST_S) / (cpu_s[2] - cpu_s[1])


def against_tuned_brian() -> None:
    def compare(case: str, ours: float, tuned: float) -> None:
        _row(case, f"{ours:,.0f}", f"{tuned:,.0f}", f"{ours / tuned:.1f}")

    _head("The reference", "`fused`", "Tuned Brian2", "Ratio")
    tuned = float(_last_line("-m", "benchmarks.brian2_tuned"))
    compare("The loop alone", float(_last_line("-m", "benchmarks.engines")), tuned)
    compare("End to end", _end_to_end(), tuned)
    if has("avx512f"):
        tuned = float(_last_line("-m", "benchmarks.brian2_tuned", "--avx2"))
        ours = float(_last_line("-m", "benchmarks.engines", tree=ROOT, **AVX2))
        compare("The loop alone, both built for AVX2", ours, tuned)


def against_stock_brian(networks: list[Standard]) -> None:
    _head("Network", "`fused`", "`cpp_standalone`", "Ratio", "Their rates (Hz)")
    ratios = {}
    for network in networks:
        theirs, ours = stock.on_stock(network), stock.on_fused(network)
        ratio = ratios[network] = ours.speed / theirs.speed
        rates = f"{ours.rate_hz:.1f}, {theirs.rate_hz:.1f}"
        _row(network.name, f"{ours.speed:.3g}", f"{theirs.speed:.3g}", f"{ratio:.1f}", rates)
        if list(ratios) == STANDARD:
            _row("Geometric mean of these", "", "", f"{geometric_mean(ratios.values()):.1f}", "")


def against_earlier_commit() -> None:
    script = ROOT / "benchmarks" / "release.py"
    archive = subprocess.run(["git", "archive", EARLIER_COMMIT], cwd=ROOT, capture_output=True)
    if archive.returncode:
        print(f"\nThe comparison with {EARLIER_COMMIT} needs a clone that has that commit.")
        return
    with tempfile.TemporaryDirectory() as name:
        subprocess.run(["tar", "-x"], cwd=name, input=archive.stdout, check=True)
        before = json.loads(_last_line(script, tree=Path(name)))
    _head("CPU seconds", "Now", f"At {EARLIER_COMMIT}", "Ratio")
    for case, now_s in json.loads(_last_line(script)).items():
        _row(case, f"{now_s:.2f}", f"{before[case]:.2f}", f"{before[case] / now_s:.1f}")


def main(arguments: Namespace) -> None:
    print(f"CPU: {machine()[1]}. Speeds are simulated seconds for each CPU second.")
    if is_chosen("reference", arguments):
        against_tuned_brian()
    if networks := [each for each in STANDARD + FURTHER if is_chosen(each.name, arguments)]:
        against_stock_brian(networks)
    if is_chosen("improved", arguments):
        against_earlier_commit()
