"""Feed a job's runs to Dask, a few at a time."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

from distributed import Client, Future, as_completed

from hmpipe.execute.workers import task
from hmpipe.store.folder import Folder, read_json
from hmpipe.store.recordings import read_rows

QUEUED_PER_THREAD = 4  # Few enough that a kill loses little, and enough that no worker waits.
FEWEST_SHARED_THREADS = 16  # Queued work is what makes an adaptive cluster grow.
RECOUNT_S = 5
Run = tuple[dict[str, Any], int]  # an entry of the order, and a seed


def _joined(*parts: dict[str, Any]) -> dict[str, Any]:
    return {digest: rows for part in parts for digest, rows in part.items()}


def _recordings(client: Client, folder: Folder, order: dict[str, Any]) -> dict[str, Any]:
    """Each series' rows. As tasks, they travel to a worker once, and are sent again if it dies."""
    rows: dict[str, Future] = {
        digest: client.submit(dict, {digest: read_rows(folder, digest)}, pure=False)
        for digest in order["recordings"]
    }
    return {
        entry["key"]: client.submit(_joined, *(rows[digest] for digest in entry["recordings"]))
        if entry["recordings"]
        else {}
        for entry in order["series"]
    }


def _queue_lengths(client: Client, is_shared: bool) -> Iterator[int]:
    """How many runs to have under way, as workers come and go."""
    while True:
        threads = max(sum(client.nthreads().values()), FEWEST_SHARED_THREADS if is_shared else 1)
        counted = time.monotonic()
        while time.monotonic() - counted < RECOUNT_S:
            yield QUEUED_PER_THREAD * threads


def dispatch(
    client: Client, folder: Folder, order: dict[str, Any], runs: list[Run]
) -> Iterator[tuple[Run, Future]]:
    """Yields each run as it ends, with the future of its file's content."""
    recordings = _recordings(client, folder, order)
    calibrations = {n: read_json(folder.calibration(n))["values"] for n in order["calibrations"]}
    lengths = _queue_lengths(client, order["scheduler"] is not None)
    waiting, finished = iter(runs), as_completed()
    running: dict[Future, Run] = {}

    def top_up() -> None:
        for entry, seed in itertools.islice(waiting, max(0, next(lengths) - len(running))):
            inputs = calibrations.get(entry["calibration"]), recordings[entry["key"]]
            spec = {**entry["spec"], "seed": seed}
            future = client.submit(task, spec, *inputs, order["fingerprint"], pure=False)
            running[future] = entry, seed
            finished.add(future)

    top_up()
    for future in finished:
        yield running.pop(future), future
        future.release()
        top_up()
