"""``hmpipe plan``: what a run would do. It simulates nothing and writes nothing."""

import json
from argparse import Namespace

from hmpipe.cli.options import plan_for
from hmpipe.grid.estimate import estimate, sentence
from hmpipe.grid.reasons import Reasons
from hmpipe.grid.targets import needed_by

SHOWN_REASONS = 6


def main(arguments: Namespace) -> None:
    plan = plan_for(arguments)
    targets, reasons = needed_by(arguments.target, plan.study), Reasons(plan.folder)
    each = {
        name: estimate(plan, plan.cells_of([name]).values(), reasons)
        for name in targets
        if plan.series[name]
    }
    total = estimate(plan, plan.cells_of(targets).values(), reasons)
    if arguments.json:
        print(json.dumps({**total, "experiments": each}, indent=2, ensure_ascii=False))
        return
    for name, totals in each.items():
        print(f"{name:<16}{sentence(totals)}")
        for reason, count in list(totals["reasons"].items())[:SHOWN_REASONS]:
            print(f"{'':<16}  {count:,}: {reason}")
        if len(totals["reasons"]) > SHOWN_REASONS:
            print(f"{'':<16}  and more; see --json")
    print(f"{'in all':<16}{sentence(total)}" + " (shared runs count once)" * (len(each) > 1))
