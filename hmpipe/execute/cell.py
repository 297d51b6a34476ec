"""One cell's job: simulate the runs that are missing, store each, and stack them all."""

import contextlib
import os
import shlex
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

from hmpipe.execute.fingerprint import MismatchError, require_same
from hmpipe.grid.series import title
from hmpipe.store.folder import Folder, is_intact, write_atomically, write_json
from hmpipe.store.zarr_zip import encode, read, stack

SHOWN_FAILURES = 5
Entry = dict[str, Any]  # one series of an order


class RunsFailedError(RuntimeError):
    def __init__(self, failures: list[str]) -> None:
        hidden = len(failures) - SHOWN_FAILURES
        more = [f"... and {hidden} more; see 'hmpipe status'."] * (hidden > 0)
        super().__init__("\n".join([*failures[:SHOWN_FAILURES], *more, "All other runs are kept."]))


def _place(entry: Entry) -> tuple[str, str]:
    return entry["spec"]["experiment"], entry["key"]


def make_cell(folder: Folder, order: dict[str, Any], output: Path, cores: int) -> None:
    with contextlib.closing(_completed(folder, order, cores)) as entries:
        groups = {
            entry["key"]: stack({s: read(folder.run(*_place(entry), s)) for s in entry["seeds"]})
            for entry in entries
        }
    write_atomically(output, encode(dict(sorted(groups.items()))))


def _completed(folder: Folder, order: dict[str, Any], cores: int) -> Generator[Entry, None, None]:
    """Yields each series once all its runs are stored, so that it is stacked while others run."""
    missing = [
        (entry, seed)
        for entry in order["series"]
        for seed in entry["seeds"]
        if not is_intact(folder.run(*_place(entry), seed))
    ]
    left = Counter(entry["key"] for entry, _ in missing)
    yield from (entry for entry in order["series"] if not left[entry["key"]])
    if not missing:
        return

    from hmpipe.execute.dispatch import dispatch
    from hmpipe.execute.workers import connect

    require_same(order["fingerprint"], "This job's installation", "Start the sweep again.")
    for entry in (entry for entry in order["series"] if left[entry["key"]]):
        described = {key: entry[key] for key in ("labels", "spec", "code")}
        write_json(folder.description(*_place(entry)), described)
    failures = []
    with connect(order["scheduler"], min(cores, os.cpu_count() or 1, len(missing))) as client:
        for (entry, seed), future in dispatch(client, folder, order, missing):
            if failure := _store(folder, entry, seed, future):
                failures.append(failure)
                continue
            left[entry["key"]] -= 1
            if not left[entry["key"]]:
                yield entry
    if failures:
        raise RunsFailedError(failures)


def _store(folder: Folder, entry: Entry, seed: int, future: Any) -> str | None:
    """Write a finished run. If it failed, write and return the message."""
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
        return message
    write_atomically(path, content)
    failure.unlink(missing_ok=True)
    return None
