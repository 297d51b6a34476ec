"""The commands of PBS Pro, Grid Engine and LSF, with the options and replies that they document.

    python mock_scheduler.py FOLDER {pbs,sge,lsf} COMMAND ARGUMENTS...

Job N has FOLDER/N.job, which holds its options, and N.state. Line N of FOLDER/fates says what
becomes of it, and the last line holds for all later jobs. While FOLDER/down exists, nothing answers.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

FOLDER, KIND, COMMAND, *ARGUMENTS = sys.argv[1:]
FOLDER = Path(FOLDER)
SWITCHES = {"pbs": ["-V"], "sge": ["-V", "-cwd", "-terse"], "lsf": []}
OPTIONS = {"pbs": "joSlmq", "sge": "joSlq", "lsf": "oJnWMRq"}
RECEIPTS = {"pbs": "{}.server", "sge": "{}", "lsf": "Job <{}> is submitted to queue <normal>."}
STATES = {
    "sge": {"queued": "qw", "running": "r", "error": "Eqw"},
    "lsf": {"queued": "PEND", "running": "RUN", "ended": "EXIT"},
}
# `timeout` signals all of a job's processes, as a scheduler does.
RUNNERS = {"run": "sh", "term": "timeout -s TERM 0.3 sh", "kill": "timeout -s KILL 0.3 sh"}


def state_file(name):
    return FOLDER / f"{name.removesuffix('.server')}.state"


def state(name):
    return state_file(name).read_text().strip() if state_file(name).exists() else "forgotten"


def submit():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for switch in SWITCHES[KIND]:
        parser.add_argument(switch, action="store_true")
    for letter in OPTIONS[KIND]:
        parser.add_argument(f"-{letter}", action="append")
    if KIND == "sge":
        parser.add_argument("-pe", nargs=2)
    parser.add_argument("script", nargs="?", type=Path)
    options = vars(parser.parse_args(ARGUMENTS))
    script = options.pop("script")
    number = len(list(FOLDER.glob("*.job"))) + 1
    fates = (FOLDER / "fates").read_text().split()
    fate = fates[min(number, len(fates)) - 1]
    (FOLDER / f"{number}.sh").write_text(script.read_text() if script else sys.stdin.read())
    first = "running" if fate in RUNNERS else "error" if fate == "error" else "queued"
    state_file(str(number)).write_text(first)
    (FOLDER / f"{number}.job").write_text(json.dumps(options))
    if fate in RUNNERS:
        with (FOLDER / f"{number}.log").open("w") as log:
            line = f"{RUNNERS[fate]} {number}.sh; echo ended > {number}.state"
            subprocess.Popen(
                line, shell=True, cwd=FOLDER, stdout=log, stderr=log, start_new_session=True
            )
    if fate == "slow":
        time.sleep(2)
    print(RECEIPTS[KIND].format(number))


def cancel():
    for name in ARGUMENTS:
        if state(name) in ("queued", "error"):
            state_file(name).write_text("ended")


def list_pbs():
    status = 0
    for name in ARGUMENTS:
        if state(name) == "forgotten":
            print(f"qstat: Unknown Job Id {name}", file=sys.stderr)
            status = 153
        elif state(name) == "ended":
            advice = "use -x or -H to obtain historical job information"
            print(f"qstat: {name} Job has finished, {advice}", file=sys.stderr)
            status = 35
        else:
            print(f"{name}  snakejob.simula*  ada  00:00:00 {state(name)[0].upper()} workq")
    sys.exit(status)


def list_sge():
    assert ARGUMENTS[:3] == ["-s", "prs", "-u"]
    print("job-ID  prior   name       user   state submit/start at     queue  slots ja-task-ID")
    print("-" * 83)
    for name in (file.stem for file in FOLDER.glob("*.state")):
        if letters := STATES["sge"].get(state(name)):
            print(f"{name:>7} 0.55500 snakejob.s ada    {letters:5} 01/04/2027 10:00:00        1")


def list_lsf():
    assert ARGUMENTS[:3] == ["-noheader", "-o", "jobid stat"]
    for name in ARGUMENTS[3:]:
        if state(name) == "forgotten":
            print(f"Job <{name}> is not found", file=sys.stderr)
        else:
            print(name, STATES["lsf"].get(state(name), "RUN"))


if (FOLDER / "down").exists():
    sys.exit("Connection refused")
if COMMAND in ("qsub", "bsub"):
    submit()
elif COMMAND in ("qdel", "bkill"):
    cancel()
else:
    {"pbs": list_pbs, "sge": list_sge, "lsf": list_lsf}[KIND]()
