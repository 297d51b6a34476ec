"""One cell's job: simulate the runs that are missing, store each, and stack them all."""

import itertools
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hmpipe.execute.fingerprint import MismatchError, require_same
from hmpipe.grid.series import title
from hmpipe.store.folder import Folder, is_intact, read_json, write_atomically, write_json
from hmpipe.store.recordings import read_rows

QUEUED_PER_WORKER = 4
Run = tuple[dict[str, Any], int]  # an entry of the order, and a seed


class RunsFailedError(RuntimeError):
    pass


def _place(entry: dict[str, Any]) -> tuple[str, str]:
    return entry["spec"]["experiment"], entry["key"]


def make_cell(folder: Folder, order: dict[str, Any], output: Path, cores: int) -> None:
    entries = order["series"]
    missing = [
        (e, seed)
        for e in entries
        for seed in e["seeds"]
        if not is_intact(folder.run(*_place(e), seed))
    ]
    if missing:
        require_same(order["fingerprint"], "This job's installation", "Start the sweep again.")
        for entry in {entry["key"]: entry for entry, _ in missing}.values():
            write_json(
                folder.description(*_place(entry)),
                {k: entry[k] for k in ("labels", "spec", "code")},
            )
        failures = list(
            _simulate(folder, order, missing, min(cores, os.cpu_count() or 1, len(missing)))
        )
        if failures:
            rest = f"\n... and {len(failures) - 5} more; see 'hmpipe status'." * (len(failures) > 5)
            raise RunsFailedError("\n".join(failures[:5]) + rest + "\nAll other runs are kept.")

    from hmpipe.store.zarr_zip import encode, read, stack

    groups = {
        e["key"]: stack({seed: read(folder.run(*_place(e), seed)) for seed in e["seeds"]})
        for e in entries
    }
    write_atomically(output, encode(groups))


def _simulate(
    folder: Folder, order: dict[str, Any], missing: list[Run], cores: int
) -> Iterator[str]:
    """Yields a message for each run that fails."""
    from distributed import as_completed

    from hmpipe.execute.workers import connect, task

    with connect(order["scheduler"], cores) as client:
        # As tasks, recordings travel to a worker once, and can be sent again if it dies.
        rows: dict[str, Any] = {
            digest: client.submit(dict, {digest: read_rows(folder, digest)}, pure=False)
            for digest in order["recordings"]
        }
        used: dict[str, Any] = {
            e["key"]: client.submit(_joined, *(rows[d] for d in e["recordings"]))
            if e["recordings"]
            else {}
            for e in order["series"]
        }
        calibrations = {
            name: read_json(folder.calibration(name))["values"] for name in order["calibrations"]
        }
        waiting, finished = iter(missing), as_completed()
        running: dict[Any, Run] = {}

        def top_up() -> None:
            """Few enough that a kill loses little, and enough that no worker waits."""
            threads = (
                cores if order["scheduler"] is None else max(sum(client.nthreads().values()), 16)
            )
            for entry, seed in itertools.islice(
                waiting, max(0, QUEUED_PER_WORKER * threads - len(running))
            ):
                arguments = (
                    {**entry["spec"], "seed": seed},
                    calibrations.get(entry["calibration"]),
                    used[entry["key"]],
                )
                future = client.submit(task, *arguments, order["fingerprint"], pure=False)
                running[future] = entry, seed
                finished.add(future)

        top_up()
        for future in finished:
            entry, seed = running.pop(future)
            path, failure = folder.run(*_place(entry), seed), folder.failure(*_place(entry), seed)
            try:
                content = future.result()
            except MismatchError:
                raise
            except Exception as error:
                message = (
                    f"Run failed: {_place(entry)[0]}, {title(entry['labels'])}, seed {seed}: {error}\n"
                    f"  Replay it with: hmpipe inspect {shlex.quote(str(path))}"
                )
                write_atomically(failure, message.encode())
                yield message
            else:
                write_atomically(path, content)
                failure.unlink(missing_ok=True)
            future.release()
            top_up()


def _joined(*parts: dict[str, Any]) -> dict[str, Any]:
    return {digest: rows for part in parts for digest, rows in part.items()}
