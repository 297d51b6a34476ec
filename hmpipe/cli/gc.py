"""``hmpipe gc``: the stored files that neither the config nor anything on show needs."""

import contextlib
from argparse import Namespace
from collections import Counter

from hmpipe.cli.options import plan_for
from hmpipe.store.folder import SUFFIX, SeriesFolder
from hmpipe.store.garbage import claims_on, unused
from hmpipe.store.lock import LOCK, is_held, who_holds
from hmpipe.store.records import Claim, Description, title


def main(arguments: Namespace) -> None:
    plan = plan_for(arguments)
    claims = [plan.claim(plan.series), *claims_on(plan.store, plan.folder)]
    for lock in {claim.results_dir / LOCK for claim in claims}:
        if arguments.delete and is_held(lock):
            raise RuntimeError(f"{who_holds(lock)} holds {lock}; try again when it ends")
    for path in plan.store.claims():
        if (claim := Claim.read(path)) and not claim.results_dir.is_dir():
            print(
                f"Runs are kept for {claim.results_dir}, which is gone; delete {path} to free them."
            )
    paths = unused(plan.store, claims)
    run_files = {p for p in paths if p.match(f"runs/*/*/*{SUFFIX}")}
    runs = Counter(path.parent for path in sorted(run_files))
    for series, count in runs.items():
        description = Description.read(SeriesFolder(series).description)
        print(f"{series}: {count} runs ({title(description.labels if description else {})})")
    print(*(f"{path}\n" for path in paths if path not in run_files), sep="", end="")
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    summary = f"{len(run_files)} unused runs and {len(paths) - len(run_files)} other files, {megabytes:,.1f} MB."
    if not arguments.delete:
        print(f"{summary} Nothing was deleted; --delete does that." if paths else summary)
        return
    for path in paths:
        path.unlink()
    for series in runs:
        with contextlib.suppress(OSError):  # It stays if anything is left in it.
            series.rmdir()
    print("Deleted", summary)
