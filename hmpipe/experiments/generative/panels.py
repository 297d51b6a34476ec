"""The tables from which the generative figures are drawn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from hmpipe.analysis.tables import grid, joined, rows, summarised
from hmpipe.config.builtin import COMPUTATIONAL
from hmpipe.config.data import MAX_HZ
from hmpipe.datasets.bins import histogram
from hmpipe.experiments.generative.tables import CANDIDATES, draw_from, networks, truth_of
from hmpipe.store.results import Results, Stored

PRIOR_SAMPLES = 50_000
MOST_SHOWN = 10  # datasets in one figure


class Divergences(NamedTuple):
    """Of the trained and the untrained networks, and of the data themselves."""

    d_pop: pd.DataFrame
    d_net: pd.DataFrame


def divergences(results: Results, table: pd.DataFrame) -> Divergences:
    each = networks(table).sort_index().rename(columns={"d_net": "trained"})
    long = each.melt(["group", "rule", "seed"], ["trained", "untrained", "floor"], "state", "d_net")
    return Divergences(
        summarised(long, "state", "rule", "d_net", by=["group"]),
        rows(long.state, long.rule, long.d_net, group=long.group, seed=long.seed),
    )


class Distributions(NamedTuple):
    """Of one rule, on the datasets of one prior."""

    maps: pd.DataFrame
    scores: pd.DataFrame
    prior: pd.DataFrame
    confusions: pd.DataFrame
    matches: pd.DataFrame
    d_pop: pd.DataFrame
    best_d_net: pd.DataFrame


def _centres(bins: int, top_hz: float) -> np.ndarray:
    return (np.arange(bins) + 0.5) * top_hz / bins


def _maps(results: Results, stored: Stored, best_seed: int) -> Iterator[pd.DataFrame]:
    bins, name = results.settings.analysis.bins, stored.labels["dataset"]
    samples_hz = stored.load().samples_hz
    maps = {"data": truth_of(results, stored)}
    if stored.rule != COMPUTATIONAL:
        for other in results.where(role="generative", rule=COMPUTATIONAL, dataset=name):
            maps["computational"] = histogram(other.load().samples_hz.values[0], bins)
    maps["best network"] = histogram(samples_hz.sel(seed=best_seed).values, bins)
    maps["population mean"] = histogram(np.concatenate(samples_hz.values), bins)
    centres = _centres(bins, MAX_HZ)
    return (grid(column, centres, centres, maps[column], dataset=name) for column in maps)


def _prior(stored: Stored, bins: int) -> pd.DataFrame:
    scale = stored.task.prior_scale
    top_hz, samples_hz = (
        MAX_HZ * max(1, scale),
        draw_from(stored, stored.task.prior, (PRIOR_SAMPLES,)),
    )
    centres = _centres(bins, top_hz)
    return grid("prior", centres, centres, histogram(scale * samples_hz, bins, top_hz))


def distributions(results: Results, table: pd.DataFrame, rule: str) -> Distributions:
    """The computational model is shown beside the rule, so ``results`` holds its runs too."""
    own, shown = table[table.rule == rule], list(results.where(role="generative", rule=rule))
    ranking, names = networks(own), list(own.dataset.unique())
    best, confusions, matches = ranking.iloc[0], [], []
    for kind, label in CANDIDATES.items():
        if own[f"nearest_{kind}"].notna().any():
            confusion = pd.crosstab(own[f"nearest_{kind}"], own.dataset)
            confusion = confusion.reindex(names, columns=names, fill_value=0)
            counts = np.bincount(ranking[f"matches_{kind}"].astype(int), minlength=len(names) + 1)
            confusions.append(grid(label, names, names, confusion.to_numpy()))
            matches.append(rows(label, range(len(counts)), counts))
    means = own.groupby("dataset", sort=False)[["js", "untrained_js", "floor_js"]].mean()
    return Distributions(
        maps=joined(m for stored in shown[:MOST_SHOWN] for m in _maps(results, stored, best.seed)),
        scores=joined(rows(name, means.index, means[name].to_numpy()) for name in means),
        prior=_prior(shown[0], results.settings.analysis.bins),
        confusions=joined(confusions),
        matches=joined(matches),
        d_pop=summarised(ranking.assign(what="D_pop"), "what", "rule", "d_net"),
        best_d_net=rows("D_net", [rule], [best.d_net], seed=best.seed),
    )
