"""The paper's numbers, each beside our estimate of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from hmpipe.analysis.generative import networks
from hmpipe.analysis.tau2 import matching
from hmpipe.analysis.verdicts import Estimate, best_of, mean_of, share_of
from hmpipe.config.builtin import DATASETS

TOLERANCE = 0.2  # of the published value
COUNT_TOLERANCE = 5  # networks of 50
GROUPS = ("unimodal", "bimodal")
D_POP = {"computational": (0.19, 0.30), "bcm": (0.39, 0.58), "stdpi": (0.53, 0.59)}
BEST_D_NET = {"bcm": (0.35, 0.62), "stdpi": (0.47, 0.53)}
MATCH_EVERY_MEAN = {"bcm": (0, 7), "stdpi": (5, 22)}
BIMODAL_MATCHES = {1: 1.26, 30: 3.40}
RMSE = {"computational": 0.15, "bcm": 0.22, "stdpi": 0.24}
OTHER_DATA = "Not like for like: the paper's datasets and bins are unknown."
OTHER_CIRCUIT = (
    "Not like for like: the paper's targets, first weights and circuit values are unknown."
)
Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Number:
    name: str
    published: float
    ours: Estimate
    note: str
    tolerance: float | None = None


def select(tables: Tables, name: str, **labels: object) -> pd.DataFrame:
    """Rows by seed. Empty where the config left them out."""
    table = tables[name]
    for label, value in labels.items():
        table = table[table[label] == value]
    return table.set_index("seed")


def whole_group(table: pd.DataFrame, group: str, exactly: bool) -> pd.DataFrame:
    """The runs on a built-in group, if all of it was run. Matching needs it with no others."""
    names, rows = (
        {name for name, d in DATASETS.items() if d.prior == group},
        table[table.group == group],
    )
    ran = set(rows.dataset)
    return rows[
        rows.dataset.isin(names if ran == names or (ran > names and not exactly) else ())
    ].reset_index()


def numbers(tables: Tables) -> Iterator[Number]:
    def group_of(rule: str, group: str, exactly: bool) -> pd.DataFrame:
        return networks(whole_group(select(tables, "generative", rule=rule), group, exactly))

    for rule, values in D_POP.items():
        for group, value in zip(GROUPS, values, strict=True):
            yield Number(
                f"D_pop, {group}, {rule}",
                value,
                mean_of(group_of(rule, group, False).d_net),
                OTHER_DATA,
            )
    for rule, values in BEST_D_NET.items():
        for group, value in zip(GROUPS, values, strict=True):
            yield Number(
                f"Best network's D_net, {group}, {rule}",
                value,
                best_of(group_of(rule, group, True).d_net),
                OTHER_DATA,
            )
    for rule, counts in MATCH_EVERY_MEAN.items():
        for group, count in zip(GROUPS, counts, strict=True):
            found = group_of(rule, group, True)
            ours = share_of(found.matches_mean == found.datasets, scale=50)
            yield Number(
                f"Networks of 50 matching every population mean, {group}, {rule}",
                count,
                ours,
                OTHER_DATA,
                COUNT_TOLERANCE,
            )
    for tau2_ms, value in BIMODAL_MATCHES.items():
        found = matching(
            whole_group(select(tables, "tau2", rule="stdpi", tau2_ms=tau2_ms), "bimodal", True)
        )
        yield Number(
            f"Bimodal matches of 4, stdpi, τ2 = {tau2_ms} ms",
            value,
            mean_of(found.matches_mean),
            OTHER_DATA,
        )
    bcm, stdpi = (
        select(tables, "delta_rule", rule="bcm"),
        select(tables, "tau2", rule="stdpi", tau2_ms=30),
    )
    yield Number("Delta-rule deviation (Hz), bcm", 10.98, mean_of(bcm.deviation_hz), OTHER_CIRCUIT)
    yield Number(
        "Delta-rule deviation (Hz), stdpi, τ2 = 30 ms",
        12.50,
        mean_of(stdpi.deviation_hz),
        OTHER_CIRCUIT,
    )
    for rule, value in RMSE.items():
        note = "Not like for like: the paper's line and noise are unknown, and it gives two ranges for C."
        yield Number(
            f"Decoding RMSE, {rule}",
            value,
            mean_of(select(tables, "decoding", rule=rule).rmse),
            note,
        )
