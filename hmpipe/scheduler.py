"""Submits, follows and cancels jobs for the PBS, SGE and LSF profiles.

    python -m hmpipe.scheduler SNAKEMAKE_PID {pbs,sge,lsf} SUBMIT_COMMAND... JOBSCRIPT

A job of Snakemake's cluster-generic executor leaves a marker beside its script when it ends. One
that the scheduler kills leaves none. So the first submission starts a watcher, which writes the
marker for such jobs, and cancels what is still queued when Snakemake stops.

The executor's own status command would replace the markers, though SGE and PBS may forget how a job
ended. It also asks about one job at a time, and a Ctrl-C during such a round cancels none of them.
"""

import argparse
import getpass
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

import psutil

TICK_S = 0.2
COMMAND_LIMIT_S = 60
OUTAGE_LIMIT_S = 1800


class NoAnswer(Exception):
    """A scheduler's command failed, and may work later."""


def say(message: str) -> None:
    with suppress(OSError):  # The terminal may have gone.
        os.write(2, f"hmpipe: {message}\n".encode())


def ask(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, capture_output=True, errors="replace", timeout=COMMAND_LIMIT_S
        )
    except subprocess.TimeoutExpired as error:
        raise NoAnswer(error) from error


def failure(reply: subprocess.CompletedProcess[str]) -> NoAnswer:
    return NoAnswer(f"{reply.args[0]}: {(reply.stderr or reply.stdout).strip()}")


def ended_on_pbs(ids: set[str]) -> set[str]:
    """``qstat`` fails if any of the jobs has ended, in words that depend on its job history."""
    reply = ask("qstat", *sorted(ids))
    numbers = re.findall(r"Unknown Job Id (\d+)", reply.stderr)
    numbers += re.findall(r"(\d+)\S* Job has finished", reply.stderr)
    if reply.returncode and not numbers:
        raise failure(reply)
    return {name for name in ids if name.partition(".")[0] in numbers}


def ended_on_sge(ids: set[str]) -> set[str]:
    """A job in an error state stays in the listing, but will not start."""
    reply = ask("qstat", "-s", "prs", "-u", getpass.getuser())
    if reply.returncode:
        raise failure(reply)
    states = re.findall(r"^ *(\d+) +\S+ +\S+ +\S+ +(\S+)", reply.stdout, re.MULTILINE)
    return ids - {name for name, state in states if "E" not in state}


def ended_on_lsf(ids: set[str]) -> set[str]:
    reply = ask("bjobs", "-noheader", "-o", "jobid stat", *sorted(ids))
    states = dict(re.findall(r"^(\d+) +(\w+)", reply.stdout, re.MULTILINE))
    forgotten = set(re.findall(r"Job <(\d+)> is not found", reply.stdout + reply.stderr))
    if not states and not forgotten:
        raise failure(reply)
    return {n for n in ids if n in forgotten or states.get(n) in ("DONE", "EXIT", "ZOMBI")}


@dataclass(frozen=True)
class Scheduler:
    id_pattern: str
    ended: Callable[[set[str]], set[str]]
    cancel_command: str
    script_on_stdin: bool = False

    def cancel(self, ids: set[str]) -> None:
        """The reply goes unread, since some of the jobs may have just ended."""
        if ids:
            try:
                ask(self.cancel_command, *sorted(ids))
            except (OSError, NoAnswer) as error:
                say(f"cannot cancel {' '.join(sorted(ids))}: {error}")


SCHEDULERS = {
    "pbs": Scheduler(r"^(\d+(?:\.\S+)?)$", ended_on_pbs, "qdel"),
    "sge": Scheduler(r"^(\d+)$", ended_on_sge, "qdel"),
    "lsf": Scheduler(r"Job <(\d+)> is submitted", ended_on_lsf, "bkill", script_on_stdin=True),
}


class Job(NamedTuple):
    id: str  # the scheduler's
    number: str | None  # in its markers' names. With a user's status command there are none.
    script: str
    written_ns: int  # A job that is tried again has the same number and script.

    def marker(self, outcome: str) -> Path:
        return Path(self.script).with_name(f"{self.number}.job{outcome}")

    def is_awaited(self) -> bool:
        """Snakemake deletes a job's marker and script once it has seen the marker."""
        if not self.number or self.marker("finished").exists() or self.marker("failed").exists():
            return False
        with suppress(FileNotFoundError):
            return Path(self.script).stat().st_mtime_ns == self.written_ns
        return False


def submit(scheduler: Scheduler, command: list[str], script: Path) -> Job:
    # A shell that outlives the signal for its time limit goes on to leave the marker itself.
    text = re.sub(r"(?m)^(?=[^#\n])", "trap : TERM USR2\n", script.read_text(), count=1)
    script.write_text(text)
    number, written_ns = re.search(r"(\d+)\.jobfinished", text), script.stat().st_mtime_ns
    try:
        reply = subprocess.run(
            command if scheduler.script_on_stdin else [*command, str(script)],
            input=text if scheduler.script_on_stdin else "",
            stdout=subprocess.PIPE,
            errors="replace",
        )
    except OSError as error:
        sys.exit(f"hmpipe: cannot run {command[0]}: {error.strerror}")
    found = re.search(scheduler.id_pattern, reply.stdout, re.MULTILINE)
    if reply.returncode or not found:
        sys.exit(f"hmpipe: {command[0]} gave no job id. {reply.stdout}".strip())
    return Job(found[1], number[1] if number else None, str(script), written_ns)


class Watcher:
    """Asks about all jobs at once, and fails those that will leave no marker."""

    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self.jobs: set[Job] = set()  # all that the scheduler may still hold
        self.ended: set[Job] = set()
        self.silent_since: float | None = None
        self.can_ask = True

    def poll(self, now: float) -> None:
        if not self.jobs or not self.can_ask:
            return
        try:
            ids = self.scheduler.ended({job.id for job in self.jobs})
        except OSError as error:
            self.can_ask = False
            say(f"jobs that the scheduler kills may go unnoticed: {error}")
        except NoAnswer as error:
            if self.silent_since is None:
                self.silent_since = now
                say(f"the scheduler does not answer, and will be asked again. {error}")
            if now - self.silent_since > OUTAGE_LIMIT_S:
                self.fail(self.jobs, f"is given up: no answer for {OUTAGE_LIMIT_S // 60} minutes")
        else:
            # It takes two listings: a new job may be missing from one, and a marker may be late.
            ended = {job for job in self.jobs if job.id in ids}
            self.fail(ended & self.ended, "was killed, or could not start")
            self.jobs -= ended & self.ended
            self.ended, self.silent_since = ended, None

    def fail(self, jobs: set[Job], reason: str) -> None:
        self.scheduler.cancel({job.id for job in jobs if job.is_awaited()})
        for job in filter(Job.is_awaited, jobs):
            say(f"job {job.id} {reason}")
            with suppress(FileNotFoundError):
                job.marker("failed").touch()


def is_sweeping(snakemake: psutil.Process, journal: Path) -> bool:
    """Snakemake deletes the journal's folder when it stops, unless it is killed."""
    with suppress(psutil.NoSuchProcess):
        is_alive = snakemake.is_running() and snakemake.status() != psutil.STATUS_ZOMBIE
        return is_alive and journal.exists()
    return False


def watch(scheduler: Scheduler, journal: TextIO, snakemake: psutil.Process, every_s: int) -> None:
    """The journal is held open, so its last lines can be read after it has been deleted."""
    watcher, due, unread, goes_on = Watcher(scheduler), time.monotonic(), "", True
    while goes_on:
        time.sleep(TICK_S)
        goes_on = is_sweeping(snakemake, Path(journal.name))
        *lines, unread = (unread + journal.read()).split("\n")
        watcher.jobs.update(Job(*json.loads(line)) for line in lines)
        if goes_on and time.monotonic() >= due:
            watcher.poll(time.monotonic())
            due = time.monotonic() + every_s
    scheduler.cancel({job.id for job in watcher.jobs})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hmpipe.scheduler")
    parser.add_argument("snakemake_pid", type=int)
    parser.add_argument("scheduler", choices=SCHEDULERS)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    *command, script = arguments.command
    scheduler, path = SCHEDULERS[arguments.scheduler], Path(script).with_name("submitted")
    snakemake = psutil.Process(arguments.snakemake_pid)
    # How late a marker may show on a shared disk is the time between two listings.
    latency = re.search(r"--latency-wait (\d+)", Path(script).read_text())
    # Out of the reach of Ctrl-C, which would lose the id of a job that is being submitted.
    if child := os.fork():
        with suppress(KeyboardInterrupt):
            sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        sys.exit(130)
    os.setsid()
    job = submit(scheduler, command, Path(script))
    is_first = not path.exists()
    with suppress(FileNotFoundError), path.open("a") as journal:
        journal.write(json.dumps(job) + "\n")
        reader = path.open()
    if not is_sweeping(snakemake, path):
        scheduler.cancel({job.id})
        sys.exit(130)
    if is_first and os.fork() == 0:
        # Snakemake reads the job's id until the pipe closes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        watch(scheduler, reader, snakemake, max(1, int(latency[1])) if latency else 60)
    else:
        print(job.id)


if __name__ == "__main__":
    main()
