"""``hmpipe run``: start Snakemake on the bundled workflow, from any folder."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from hmpipe.cli.options import overrides
from hmpipe.config.load import read_yaml
from hmpipe.grid.study import Study
from hmpipe.grid.targets import needed_by
from hmpipe.paths import BUNDLED


def main(arguments: Namespace) -> None:
    # Snakemake would report an unreadable file or an unknown target at much greater length.
    needed_by(arguments.target, Study.load(arguments.configfile, overrides(arguments)))
    workflow = BUNDLED / "workflow"
    command = [
        sys.executable,
        "-m",
        "snakemake",
        arguments.target,
        "--snakefile",
        str(workflow / "Snakefile"),
    ]
    if arguments.cores or not arguments.profile:
        command += ["--cores", arguments.cores or "all"]
    if arguments.profile:
        shipped = workflow / "profiles" / arguments.profile
        is_ours = shipped.is_dir() and not Path(arguments.profile).exists()
        command += ["--profile", str(shipped) if is_ours else arguments.profile]
    if files := [str(file) for file in arguments.configfile if read_yaml(file)]:
        command += ["--configfile", *files]
    if changes := overrides(arguments):
        command += [
            "--config",
            *(f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in changes.items()),
        ]
    os.execv(sys.executable, command + arguments.further)
