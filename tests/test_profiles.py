"""The cluster profiles: PBS, SGE and LSF against mock commands, and Slurm for real."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import yaml
from conftest import ROOT, Project, wait_for
from test_clusters import slurm  # noqa: F401

from hmpipe.scheduler import OUTAGE_LIMIT_S, SCHEDULERS, Job, NoAnswer, Watcher
from hmpipe.slurm import status_command

pytestmark = pytest.mark.xdist_group("clusters")
PROFILES = ROOT / "workflow/profiles"
COMMANDS = {"pbs": "qsub qstat qdel", "sge": "qsub qstat qdel", "lsf": "bsub bjobs bkill"}
QUICKLY = ["--seconds-between-status-checks", "1", "--latency-wait", "1"]
ON_SLURM = ["--slurm-no-account", "--slurm-init-seconds-before-status-checks", "1"]
SMALLEST = {"rules": ["computational"], "seeds": 1, "results_dir": "out,v2"}
# It starts in a fraction of the time that the real workflow takes.
SNAKEFILE = """
import sys
rule all:
    input: expand("{n}.done", n=range(config["jobs"]))
rule work:
    output: "{n}.done"
    threads: 2
    resources: mem_mb=1001, runtime=lambda wildcards, attempt: 5 * attempt
    shell: "touch {output}"
"""


class Cluster:
    """Puts commands on the path, and starts sweeps that use them."""

    def __init__(self, folder):
        self.folder, self.project, self.sweeps = folder, Project(folder / "my project"), []

    def install(self, name, line):
        (self.folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (self.folder / name).chmod(0o755)

    def mock(self, kind, *fates):
        program = [sys.executable, "-S", Path(__file__).with_name("mock_scheduler.py"), self.folder]
        for name in COMMANDS[kind].split():
            self.install(name, f'exec {shlex.join(map(str, program))} {kind} {name} "$@"')
        (self.folder / "fates").write_text("\n".join(fates))

    def start(self, *command):
        self.sweeps.append(self.project.start(*command, *QUICKLY))
        return self.sweeps[-1]

    def start_toy(self, profile, *options, jobs=1):
        (self.project.folder / "Snakefile").write_text(SNAKEFILE)
        return self.start(
            "snakemake", "--profile", PROFILES / profile, "--config", f"jobs={jobs}", *options
        )

    def submitted(self):
        return [json.loads(file.read_text()) for file in sorted(self.folder.glob("*.job"))]

    def states(self):
        return [file.read_text().strip() for file in sorted(self.folder.glob("*.state"))]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    made = Cluster(tmp_path)
    yield made
    for sweep in made.sweeps:
        if sweep.poll() is None:
            os.killpg(sweep.pid, signal.SIGKILL)


def profile(name):
    return yaml.safe_load((PROFILES / name / "config.yaml").read_text())


def test_the_generic_profile_is_the_one_for_pbs():
    assert profile("generic") == profile("pbs")


@pytest.mark.parametrize("kind", SCHEDULERS)
def test_which_jobs_have_ended(cluster, kind):
    cluster.mock(kind)
    for number, state in {1: "queued", 11: "ended", 111: "running"}.items():
        (cluster.folder / f"{number}.state").write_text(state)
    queued, ended, running, forgotten = (
        f"{number}.server" if kind == "pbs" else str(number) for number in (1, 11, 111, 1111)
    )
    assert SCHEDULERS[kind].ended({queued, ended, running, forgotten}) == {ended, forgotten}
    assert SCHEDULERS[kind].ended({queued, running}) == set()
    (cluster.folder / "down").touch()
    with pytest.raises(NoAnswer, match="Connection refused"):
        SCHEDULERS[kind].ended({queued})


@pytest.fixture
def watched(cluster):
    """A watcher, and its one job, which the scheduler does not list."""
    cluster.mock("sge")
    script = cluster.folder / "script.sh"
    script.touch()
    watcher, job = Watcher(SCHEDULERS["sge"]), Job("1", "7", str(script), script.stat().st_mtime_ns)
    watcher.jobs.add(job)
    return watcher, job


@pytest.mark.parametrize("then", ["nothing", "a late marker", "another attempt", "it is listed"])
def test_a_job_fails_at_the_second_listing_without_it(cluster, watched, then):
    watcher, job = watched
    watcher.poll(0)
    assert not job.marker("failed").exists()
    if then == "a late marker":
        job.marker("finished").touch()
    if then == "another attempt":
        os.utime(job.script, (1, 1))
    if then == "it is listed":
        (cluster.folder / "1.state").write_text("queued")
    watcher.poll(60)
    assert job.marker("failed").exists() == (then == "nothing")


def test_a_silent_scheduler_is_waited_for_but_not_for_ever(cluster, watched, capfd):
    watcher, job = watched
    (cluster.folder / "down").touch()
    for now in (0, 60, OUTAGE_LIMIT_S):
        watcher.poll(now)
    assert not job.marker("failed").exists()
    assert capfd.readouterr().err.count("Connection refused") == 1
    watcher.poll(OUTAGE_LIMIT_S + 60)
    assert job.marker("failed").exists()


def test_without_a_status_command_jobs_are_left_to_run(cluster, watched, monkeypatch, capfd):
    watcher, job = watched
    monkeypatch.setenv("PATH", str(cluster.project.folder))
    for now in (0, 60, 2 * OUTAGE_LIMIT_S):
        watcher.poll(now)
    assert not job.marker("failed").exists()
    assert capfd.readouterr().err.count("may go unnoticed") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "fate", "second_attempt"),
    [
        ("pbs", "kill", {"l": ["select=1:ncpus=2:mem=1001mb", "walltime=600"], "m": ["n"]}),
        ("sge", "error", {"l": ["h_rt=600", "mem_free=501M"], "pe": ["smp", "2"], "terse": True}),
        ("lsf", "kill", {"W": ["10"], "n": ["2"], "R": ["span[hosts=1] rusage[mem=1001MB]"]}),
    ],
)
def test_a_killed_job_is_tried_again_with_more_time(cluster, kind, fate, second_attempt):
    cluster.mock(kind, fate, "run")
    output = cluster.project.finish(cluster.start_toy(kind))
    assert output.count("was killed, or could not start") == 1
    _, second = cluster.submitted()
    assert second.items() >= second_attempt.items()
    assert (cluster.project.folder / second["o"][0].removesuffix("%J.out")).is_dir()
    assert cluster.states()[0] == "ended"


@pytest.mark.slow
def test_a_job_that_always_meets_its_time_limit_fails_the_sweep(cluster):
    cluster.mock("pbs", "term")
    output = cluster.project.finish(cluster.start_toy("generic"), fails=True)
    assert len(cluster.submitted()) == 3
    assert "was killed" not in output  # The jobs left their own markers.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "last", "sign"),
    [
        ("pbs", "slow", signal.SIGINT),
        ("sge", "wait", signal.SIGINT),
        ("lsf", "wait", signal.SIGKILL),
    ],
)
def test_a_sweep_that_is_stopped_leaves_no_jobs(cluster, kind, last, sign):
    """A slow job is in the queue, though its submit command has yet to say so."""
    cluster.mock(kind, "wait", "wait", last)
    sweep = cluster.start_toy(kind, jobs=3)
    wait_for(lambda: cluster.states() == ["queued"] * 3, 60)
    os.killpg(sweep.pid, sign)
    cluster.project.finish(sweep, fails=True)
    assert cluster.states() == ["ended"] * 3


@pytest.mark.slow
def test_a_refused_submission_says_why(cluster):
    cluster.install("qsub", "echo 'qsub: Unknown queue' >&2; exit 1")
    output = cluster.project.finish(cluster.start_toy("pbs", "--retries", "0"), fails=True)
    assert "qsub: Unknown queue" in output
    assert "Traceback" not in output


@pytest.mark.slow
def test_a_copy_with_the_users_own_status_command(cluster):
    """It is slow to see that the job has ended, and the watcher must not call the job killed."""
    cluster.mock("pbs", "run")
    folder = shlex.quote(str(cluster.folder))
    cluster.install(
        "status", f"grep -q ended {folder}/1.state && sleep 3 && echo success || echo running"
    )
    (cluster.folder / "config.yaml").write_text(
        yaml.safe_dump(profile("generic") | {"cluster-generic-status-cmd": "status"})
    )
    assert "was killed" not in cluster.project.finish(cluster.start_toy(cluster.folder))
    assert len(cluster.submitted()) == 1


def spoil_the_config_on(cluster, command, real):
    config = shlex.quote(str(cluster.project.folder / "config.yaml"))
    cluster.install(command, f'echo "seeds: [1, 2" > {config}; exec {shlex.quote(str(real))} "$@"')


@pytest.mark.slow
def test_generic_with_a_half_edited_config_and_a_comma(cluster):
    cluster.mock("pbs", "run")
    spoil_the_config_on(cluster, "qsub", (cluster.folder / "qsub").rename(cluster.folder / "real"))
    cluster.project.configure(**SMALLEST)
    cluster.project.results = cluster.project.folder / "out,v2"
    cluster.project.finish(cluster.start("hmpipe", "run", "generative", "--profile", "generic"))
    assert (len(cluster.submitted()), len(cluster.project.table())) == (1, 1)


@pytest.mark.parametrize(
    ("sacct", "chosen"),
    [("exit 0", "sacct"), ("echo Slurm accounting storage is disabled; exit 1", "squeue")],
)
def test_sacct_is_used_where_it_works(cluster, sacct, chosen):
    cluster.install("sacct", sacct)
    assert status_command() == chosen


def test_squeue_is_used_without_sacct(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert status_command() == "squeue"


def slurm_jobs(project):
    """The id, state and time limit in minutes of each of a project's jobs, oldest first."""
    listing = subprocess.check_output(
        ["squeue", "--noheader", "--states=all", "--sort=i", "--format=%i|%T|%l|%Z"], text=True
    )
    rows = [line.split("|") for line in listing.splitlines()]
    return [
        (number, state, sum(int(n) * 60**i for i, n in enumerate(limit.split(":")[-2::-1])))
        for number, state, limit, folder in rows
        if folder == str(project.folder)
    ]


@pytest.mark.slow
@pytest.mark.usefixtures("slurm")
def test_slurm_with_a_time_limit_a_half_edited_config_and_a_comma(cluster):
    project = cluster.project
    project.configure(**SMALLEST | {"seeds": 12}, cluster={"job_cores": 1})
    project.results = project.folder / "out,v2"
    spoil_the_config_on(cluster, "sbatch", shutil.which("sbatch"))
    sweep = cluster.start("hmpipe", "run", "generative", "--profile", "slurm", *ON_SLURM)
    wait_for(lambda: project.runs() or sweep.poll() is not None)
    # Slurm looks at its time limits twice a minute. The job is held still until then.
    for process in psutil.process_iter(["cmdline", "cwd"]):
        if process.info["cwd"] == str(project.folder) and "hmpipe.job" in process.info["cmdline"]:
            for each in (*process.children(recursive=True), process):
                with suppress(psutil.NoSuchProcess):
                    each.suspend()
    finished = project.runs()
    ((number, _, minutes),) = slurm_jobs(project)
    subprocess.run(["scontrol", "update", f"JobId={number}", "EndTime=now+1"], check=True)
    project.finish(sweep)
    first, second = slurm_jobs(project)
    assert (first[1], second[1]) == ("TIMEOUT", "COMPLETED")
    assert second[2] > minutes
    assert finished and project.runs().items() > finished.items()
    assert len(project.table()) == 12


@pytest.mark.slow
@pytest.mark.usefixtures("slurm")
def test_slurm_with_accounting_that_falters_and_a_cancelled_job(cluster):
    """This Slurm has no database, so a mock gives squeue's listing in sacct's words."""
    asked = cluster.folder / "asked"
    cluster.install(
        "sacct",
        f"""case "$*" in *JobIdRaw*) ;; *) exit 0;; esac
        [ -e {shlex.quote(str(asked))} ] || {{ touch {shlex.quote(str(asked))}; exit 1; }}
        squeue --noheader --states=all --format='%i|%T' | sed 's/CANCELLED/& by 1000/'""",
    )
    real = shutil.which("sbatch")
    cluster.install(
        "sbatch", f'[ -e {shlex.quote(str(asked))} ] || set -- --hold "$@"; exec {real} "$@"'
    )
    sweep = cluster.start_toy("slurm", *ON_SLURM, "--slurm-status-attempts", "1")
    wait_for(asked.exists, 60)
    subprocess.run(["scancel", slurm_jobs(cluster.project)[0][0]], check=True)
    assert "Slurm does not answer" in cluster.project.finish(sweep)
    assert [job[1:] for job in slurm_jobs(cluster.project)] == [("CANCELLED", 5), ("COMPLETED", 10)]
