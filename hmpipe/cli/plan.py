"""``hmpipe plan``: what a run would do. It simulates nothing and writes nothing."""

import json
from argparse import Namespace

from hmpipe.cli.options import plan_for
from hmpipe.plan.estimate import estimate
from hmpipe.plan.reasons import Reasons
from hmpipe.plan.targets import needed_by

SHOWN_REASONS = 6


def main(arguments: Namespace) -> None:
    plan = plan_for(arguments)
    targets, reasons = needed_by(arguments.target, plan.study), Reasons(plan.holdings)
    each = {name: estimate(plan, [name], reasons) for name in targets if plan.series[name]}
    total = estimate(plan, targets, reasons)
    if arguments.json:
        experiments = {name: totals.model_dump() for name, totals in each.items()}
        whole = {**total.model_dump(), "experiments": experiments}
        print(json.dumps(whole, indent=2, ensure_ascii=False))
        return
    for name, totals in each.items():
        print(f"{name:<16}{totals}")
        for reason, count in list(totals.reasons.items())[:SHOWN_REASONS]:
            print(f"{'':<16}  {count:,}: {reason}")
        if len(totals.reasons) > SHOWN_REASONS:
            print(f"{'':<16}  and more; see --json")
    print(f"{'in all':<16}{total}{' (shared runs count once)' if len(each) > 1 else ''}")
