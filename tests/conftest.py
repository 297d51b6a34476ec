import functools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import hypothesis
import pandas as pd
import pytest
import yaml
from filelock import FileLock

import hmpipe
from hmpipe.config.text import merged
from hmpipe.execute.run import quieten_brian, simulate
from hmpipe.plan.identity import calibration_key
from hmpipe.store.folder import read_json

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
LIMIT_S = 300  # Snakemake can hang on a signal.
TINY = {
    "seeds": 2,
    "rules": ["bcm"],
    "datasets": ["d"],
    "training": {"duration_s": 20},
    "computational": {"phases": 2000},
    "experiments": {"generative": {"test_samples": 50}, "sample_duration": {"datasets": ["f"]}},
}

hypothesis.settings.register_profile(
    "quick", derandomize=True, max_examples=40, deadline=None, database=None
)
hypothesis.settings.load_profile("quick")
quieten_brian()


class Project:
    """A user's folder, in which the real programs run."""

    def __init__(self, folder, calibrations=None):
        self.folder, self.results, self.code = folder, folder / "results", ROOT
        self.environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        folder.mkdir(exist_ok=True)
        if calibrations:
            shutil.copytree(calibrations, self.results / "calibrations")
        self.configure()

    def configure(self, **changes):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(merged(TINY, changes)))

    def start(self, *command):
        return subprocess.Popen(
            [str(part) for part in command],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # A shell that starts tests in the background has them ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def finish(self, process, fails=False):
        try:
            output = process.communicate(timeout=LIMIT_S)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        assert bool(process.returncode) == fails, output
        return output

    def snakemake_command(self, *arguments, cores=2):
        snakefile = self.code / "Snakefile"
        return [
            "snakemake",
            *(arguments or ["generative"]),
            "-s",
            snakefile,
            "--cores",
            cores,
            "--configfile",
            "config.yaml",
        ]

    def snakemake(self, *arguments, cores=2, fails=False):
        return self.finish(self.start(*self.snakemake_command(*arguments, cores=cores)), fails)

    def hmpipe(self, *arguments, fails=False):
        return self.finish(self.start("hmpipe", *arguments), fails)

    def runs(self):
        """Each stored run, with a mark that changes if it is written again."""
        return {
            p.relative_to(self.results): p.stat().st_mtime_ns
            for p in self.results.glob("runs/**/*.zarr.zip")
        }

    def table(self, name="generative_runs"):
        return pd.read_csv(self.results / "tables" / f"{name}.csv")

    def arrays(self):
        return hmpipe.open_runs(self.results, "generative")[["samples_hz", "weights"]]


@pytest.fixture(scope="session")
def calibrations(tmp_path_factory):
    """The paper circuit's, made once by the pipeline itself."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "calibrated"
    with FileLock(f"{folder}.lock"):
        if not (folder / "results" / "tables").exists():
            project = Project(folder)
            project.configure(rules=["bcm", "stdpi"], seeds=1)
            project.snakemake()
    return folder / "results" / "calibrations"


@pytest.fixture
def project(tmp_path, calibrations):
    return Project(tmp_path / "my project", calibrations)


@pytest.fixture(scope="session")
def calibration_of(calibrations):
    @functools.cache
    def find(microcircuit):
        stored = read_json(calibrations / f"{calibration_key(microcircuit)}.0.json")
        return stored and stored["values"]

    return find


@pytest.fixture(scope="session")
def run(calibration_of):
    """Simulate one run in this process."""

    def run_one(experiment="generative", seed=1000, **choices):
        spec = hmpipe.make_spec(experiment, seed=seed, **choices)
        return simulate(spec, spec.microcircuit and calibration_of(spec.microcircuit))

    return run_one
