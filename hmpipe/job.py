"""The program that Snakemake's jobs run: ``python -m hmpipe.job KIND OUTPUT``."""

import argparse
import contextlib
import os
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any

import psutil

from hmpipe.execute.fingerprint import require_same
from hmpipe.store.folder import SUFFIX, Folder, read_json, write_json


def _end_with(parent: int) -> None:
    """Killing Snakemake does not kill its jobs. So a job watches it, and takes its workers along."""
    while os.getppid() == parent:
        time.sleep(0.2)
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()
    os._exit(1)


def _calibrate(order: dict[str, Any], output: Path) -> None:
    from hmpipe.config.spec import Tissue
    from hmpipe.execute.run import calibration_for, quieten_brian, root_cause

    require_same(order["fingerprint"], "This job's installation", "Start the sweep again.")
    quieten_brian()
    try:
        values = calibration_for(Tissue.model_validate(order["tissue"]))
    except Exception as error:
        raise RuntimeError(f"The circuit cannot be calibrated. {root_cause(error)}") from error
    write_json(output, {"values": values, "tissue": order["tissue"]})


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("kind", choices=["calibrate", "simulate", "draw"])
    parser.add_argument("output", type=Path)
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--parent", type=int, required=True)
    arguments = parser.parse_args()
    threading.Thread(target=_end_with, args=[arguments.parent], daemon=True).start()
    output, folder = arguments.output, Folder(arguments.output.parents[1])
    name = output.name.removesuffix(SUFFIX).removesuffix(".json")
    order = read_json(folder.order(name))
    try:
        if arguments.kind == "calibrate":
            _calibrate(order, output)
        elif arguments.kind == "simulate":
            from hmpipe.execute.cell import make_cell

            make_cell(folder, order, output, arguments.cores)
        else:
            from hmpipe.report.draw import draw

            draw(folder, order, output)
    except KeyboardInterrupt:
        sys.exit(130)
    except (OSError, RuntimeError) as error:
        with contextlib.suppress(OSError):  # The disk may be full.
            folder.log(name).write_text(traceback.format_exc())
        sys.exit(f"hmpipe: {error}")


if __name__ == "__main__":
    main()
