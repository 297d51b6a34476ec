"""``hmpipe gc``: the stored files that the present config does not use."""

import contextlib
from argparse import Namespace
from collections import Counter
from pathlib import Path

from hmpipe.cli.options import plan_for
from hmpipe.grid.plan import Plan
from hmpipe.grid.series import title
from hmpipe.store.folder import FAILED, PARTIAL, SUFFIX, read_json
from hmpipe.store.recordings import digests

OURS = (
    f"runs/*/*/*{SUFFIX}",
    f"runs/*/*/*{FAILED}",
    "runs/*/*/series.json",
    f"cells/*{SUFFIX}",
    "data/*.npz",
    "orders/*.json",
    f"**/*{PARTIAL}",
)


def unused(plan: Plan) -> list[Path]:
    folder = plan.folder
    used = {folder.cell(name) for name in plan.cells} | set(
        map(folder.recording, plan.study.recordings)
    )
    for series in (series for cell in plan.cells.values() for series in cell.series):
        place = series.spec.experiment, series.key
        used |= {
            folder.description(*place),
            *(name(*place, seed) for name in (folder.run, folder.failure) for seed in series.seeds),
        }
    # The figures on show keep their cells and data, whatever config drew them.
    for manifest in filter(None, map(read_json, folder.manifests("*"))):
        for entry in manifest["series"]:
            used |= {
                *map(folder.cell, entry["cells"]),
                *map(folder.recording, digests(entry["spec"])),
            }
    return sorted({path for pattern in OURS for path in folder.root.glob(pattern)} - used)


def main(arguments: Namespace) -> None:
    plan = plan_for(arguments)
    if arguments.delete and plan.folder.is_busy():
        raise RuntimeError(f"a sweep is running in {plan.folder.root}; try again when it ends")
    paths = unused(plan)
    runs = Counter(
        p.parent for p in paths if p.name.endswith(SUFFIX) and p.parent.parent.parent.name == "runs"
    )
    for series, count in runs.items():
        labels = (read_json(series / "series.json") or {}).get("labels", {})
        print(f"{series}: {count} runs ({title(labels)})")
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    summary = f"{runs.total()} unused runs and {len(paths) - runs.total()} other files, {megabytes:,.1f} MB."
    if not arguments.delete:
        print(summary, "Nothing was deleted; --delete does that." * bool(paths))
        return
    for path in paths:
        path.unlink()
    for series in runs:
        with contextlib.suppress(OSError):  # It stays if some of its seeds are in use.
            series.rmdir()
    print("Deleted", summary)
