"""Kills, dead workers, failing runs, damaged files and full disks."""

import contextlib
import os
import random
import resource
import shlex
import signal
import time

import psutil
import pytest
from conftest import LIMIT_S, Project

MANY = {"seeds": 30, "training": {"duration_s": 1000}}


def wait_for(condition, seconds=LIMIT_S):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def family(sweep):
    return psutil.Process(sweep.pid).children(recursive=True)


def undisturbed(tmp_path, calibrations, **config):
    project = Project(tmp_path / "undisturbed", calibrations)
    project.configure(**config)
    project.snakemake(cores=1)
    return project.arrays()


def test_twenty_kills_lose_and_repeat_nothing(project, tmp_path, calibrations):
    config, chance, finished = MANY | {"seeds": 50}, random.Random(0), {}
    project.configure(**config)
    for kill in range(20):
        sweep = project.start(*project.snakemake_command())
        ways = [(os.killpg, signal.SIGKILL), (os.kill, signal.SIGKILL)]
        if kill % 3:  # at any moment of the start
            time.sleep(chance.uniform(0.2, 2.5))
        else:  # among the runs
            wait_for(lambda: len(project.runs()) > len(finished))  # noqa: B023
            time.sleep(chance.uniform(0, 0.15))
            ways.append((os.killpg, signal.SIGINT))
        assert sweep.poll() is None
        others, (send, sign) = family(sweep), ways[kill // 3 % len(ways)]
        send(sweep.pid, sign)
        project.finish(sweep, fails=True)
        wait_for(lambda: not any(map(is_alive, others)), 20)  # noqa: B023
        assert finished.items() <= project.runs().items()
        finished = project.runs()
    project.snakemake()
    assert finished.items() <= project.runs().items()
    assert project.arrays().equals(undisturbed(tmp_path, calibrations, **config))


def test_a_dead_worker_and_a_second_sweep_change_nothing(project, tmp_path, calibrations):
    project.configure(**MANY)
    sweep = project.start(*project.snakemake_command())
    wait_for(project.runs)
    twin = project.start(*project.snakemake_command())
    assert "A sweep is running" in project.hmpipe("status", "generative")
    workers = [p for p in family(sweep) if "spawn_main" in " ".join(p.cmdline())]
    assert workers
    workers[0].kill()
    expected = undisturbed(tmp_path, calibrations, **MANY)
    assert "remaining" in project.finish(sweep)
    project.finish(twin)
    assert project.arrays().equals(expected)


def test_a_failing_run_is_named_and_stops_no_other(project):
    project.configure(
        rules=["computational"], sweeps={"eta": {"vary": {"computational.eta": [1e-7, 1e100]}}}
    )
    output = project.snakemake("sweeps", fails=True)
    assert "Traceback" not in output
    assert len(project.runs()) == 2
    assert "seed 1: FloatingPointError" in output
    assert "2 failed" in project.hmpipe("status")
    command = shlex.split(output.split("Replay it with: ")[1].splitlines()[0])
    assert "finite" in project.hmpipe(*command[1:], fails=True)


def test_damaged_runs_are_noticed_and_redone(project):
    project.configure(seeds=3)
    project.snakemake()
    expected, before = project.arrays(), project.runs()
    deleted, truncated, corrupted = (project.results / path for path in sorted(before)[:3])
    deleted.unlink()
    truncated.write_bytes(truncated.read_bytes()[:-100])
    corrupted.write_bytes(bytes(200) + corrupted.read_bytes()[200:])
    assert "the stored file is damaged" in project.hmpipe("plan", "generative")
    project.snakemake()
    assert len(project.runs().items() - before.items()) == 3
    assert project.arrays().equals(expected)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs prlimit to refuse writes")
def test_a_disk_that_fills_up_loses_only_what_is_in_flight(project):
    project.configure(**MANY)
    sweep = project.start(*project.snakemake_command())
    wait_for(project.runs)
    for process in family(sweep):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
    output, kept = project.finish(sweep, fails=True), project.runs()
    assert "File too large" in output
    assert not list(project.results.rglob("*.partial"))
    project.snakemake()
    assert kept.items() < project.runs().items()
    assert len(project.table()) == MANY["seeds"]
