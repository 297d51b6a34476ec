"""One measure for each run of a user's sweep."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from hmpipe.analysis.tables import joined, named_rows, ordered, rows, summarised
from hmpipe.experiments.record import Experiment
from hmpipe.store.results import Results

FAILED = "failed"


def _one_sweep(own: Results, experiment: Experiment) -> pd.DataFrame:
    measure, score = experiment.measure, experiment.drawer().score
    assert measure is not None and score is not None
    trained = own.where(role=measure.role)
    frames = [
        named_rows(s, s.series.failed).assign(flags=FAILED, key=s.series.key, value=np.nan)
        for s in trained.everything
    ]
    if list(trained):
        scored = score(own)
        if measure.of_populations and (scored.neurons > 2).all():
            measure = measure.of_populations
        frames.insert(0, scored.assign(value=scored[measure.column]))
    varied = " × ".join(own.everything[0].series.point)
    return joined(frames).assign(varied=varied, measure=measure.label)


def runs(experiments: Mapping[str, Experiment], results: Results) -> pd.DataFrame:
    names = dict.fromkeys(stored.labels["sweep"] for stored in results.everything)
    sweeps = (results.where(sweep=name) for name in names)
    table = joined(_one_sweep(own, experiments[own.everything[0].series.role]) for own in sweeps)
    return ordered(table, "sweep circuit rule seed measure value")


class Swept(NamedTuple):
    means: pd.DataFrame
    failed: pd.DataFrame


def _setting(key: str, value: object) -> str:
    return f"{key} = {value:g}" if isinstance(value, float) else f"{key} = {value}"


def swept(table: pd.DataFrame) -> Swept:
    """The first key goes along x. Further keys, and circuits, make the lines; rules the panels."""
    first, *others = table.varied.iloc[0].split(" × ")
    varying = [key for key in ("circuit", "tau2_ms") if table[key].nunique() > 1]
    lines = [key for key in dict.fromkeys([*others, *varying]) if key != first]
    names = [", ".join(map(_setting, lines, row)) for row in table[lines].to_numpy()]
    plain = rows(names, table[first], table.value, rule=table.rule, seed=table.seed)
    # A network that lacks one of its runs has no mean.
    by_network = plain.groupby(["rule", "series", "x", "seed"], sort=False).y
    networks = by_network.mean().where(by_network.count() == by_network.size()).reset_index()
    means = summarised(networks, "series", "x", "y", "95% interval", by=["rule"])
    gaps = plain[table["flags"] == FAILED].groupby(["rule", "x"], sort=False).size()
    return Swept(
        means.assign(varied=first, measure=table.measure.iloc[0]), gaps.reset_index(name="n")
    )
