"""``hmpipe status``: how far a sweep is, and what has gone wrong in it."""

from argparse import Namespace

from hmpipe.cli.options import plan_for
from hmpipe.grid.estimate import estimate, sentence
from hmpipe.grid.series import title
from hmpipe.grid.targets import needed_by
from hmpipe.store.folder import read_attributes
from hmpipe.store.health import flags

SHOWN = 20


def main(arguments: Namespace) -> None:
    plan = plan_for(arguments)
    targets, folder = needed_by(arguments.target, plan.study), plan.folder
    print(f"{'A' if folder.is_busy() else 'No'} sweep is running in {folder.root}.")
    for name in (name for name in targets if plan.series[name]):
        totals = estimate(plan, plan.cells_of([name]).values())
        print(f"{name:<16}{totals['cached'] / totals['runs']:>5.0%}  {sentence(totals)}")
    failed, flagged = [], []
    for series in (s for cell in plan.cells_of(targets).values() for s in cell.series):
        place, missing = (series.spec.experiment, series.key), set(plan.missing(series))
        for seed in series.seeds:
            if seed in missing:
                failure = folder.failure(*place, seed)
                failed += [failure.read_text("utf-8")] if failure.exists() else []
            elif found := flags(read_attributes(folder.run(*place, seed))["summary"]):
                flagged.append(
                    f"{found}: {series.spec.experiment}, {title(series.labels)}, seed {seed}"
                )
    for name, lines in (("failed", failed), ("flagged", flagged)):
        print(f"{len(lines)} {name}", *lines[:SHOWN], *["..."] * (len(lines) > SHOWN), sep="\n  ")
