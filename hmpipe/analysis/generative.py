"""How near each learned distribution is to its dataset, and which dataset it is nearest to."""

import numpy as np
import pandas as pd

from hmpipe.analysis.metrics import jensen_shannon
from hmpipe.analysis.tables import grid, joined, ordered, per_run, rows, summarised
from hmpipe.config.builtin import COMPUTATIONAL
from hmpipe.config.data import MAX_HZ, Distribution, Mixture, Recorded
from hmpipe.datasets.bins import histogram, mixture_probabilities
from hmpipe.datasets.sampling import sampler
from hmpipe.store.recordings import read_rows
from hmpipe.store.results import Results, Stored

PRIOR_SAMPLES = 50_000


def _bins(results: Results) -> int:
    return results.config["analysis"]["bins"]


def _truth(results: Results, stored: Stored) -> np.ndarray:
    """A mixture's own bin probabilities, or those of a file's held-out rows."""
    data = stored.spec.data
    if isinstance(data, Mixture):
        return mixture_probabilities(data, _bins(results))
    assert isinstance(data, Recorded)
    return histogram(read_rows(results.folder, data.digest, "held_out"), _bins(results))


def _draw(
    results: Results, distribution: Distribution | None, shape: tuple[int, ...]
) -> np.ndarray:
    assert distribution is not None
    digests = [distribution.digest] if isinstance(distribution, Recorded) else []
    held = {digest: read_rows(results.folder, digest) for digest in digests}
    return sampler(distribution, np.random.default_rng(0), held)(int(np.prod(shape))).reshape(
        *shape, 2
    )


def _correlation(probabilities: np.ndarray) -> np.ndarray:
    index = np.arange(probabilities.shape[-1])
    a, b = index[:, None], index[None, :]
    mean = [(probabilities * term).sum((-2, -1)) for term in (a, b, a * a, b * b, a * b)]
    with np.errstate(invalid="ignore", divide="ignore"):
        return (mean[4] - mean[0] * mean[1]) / np.sqrt(
            (mean[2] - mean[0] ** 2) * (mean[3] - mean[1] ** 2)
        )


def _one_group(group: Results) -> pd.DataFrame:
    """The datasets of one prior, learned under one condition."""
    names = np.array([stored.labels["dataset"] for stored in group])
    loaded = [stored.load() for stored in group]
    learned = [histogram(data.samples_hz.values, _bins(group)) for data in loaded]
    truths = np.array([_truth(group, stored) for stored in group])
    means = np.array([each.mean(0) for each in learned])
    frames = []
    for k, (stored, data) in enumerate(zip(group, loaded, strict=True)):
        to_data, to_means = (
            jensen_shannon(learned[k][:, None], candidates) for candidates in (truths, means)
        )
        columns = {
            "js": to_data[:, k],
            "matches_data": to_data.argmin(1) == k,
            "matches_mean": to_means.argmin(1) == k,
            "nearest_data": names[to_data.argmin(1)],
            "nearest_mean": names[to_means.argmin(1)],
            "correlation": _correlation(learned[k]),
            "data_correlation": _correlation(truths[k]),
        }
        frames.append(per_run(stored, data, **columns))
    return joined(frames)


def runs(results: Results) -> pd.DataFrame:
    groups = results.where(role="generative").split(ignoring="dataset")
    return ordered(
        joined(map(_one_group, groups)),
        "circuit rule tau2_ms dataset seed js matches_data matches_mean",
    )


def networks(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each network and group: D_net, and its numbers of matches. The best comes first."""
    by = table.groupby(["circuit", "rule", "tau2_ms", "group", "seed"], dropna=False)
    summary = by.agg(
        d_net=("js", "mean"),
        matches_data=("matches_data", "sum"),
        matches_mean=("matches_mean", "sum"),
        datasets=("dataset", "count"),
    )
    return summary.reset_index().sort_values(["matches_data", "d_net"], ascending=[False, True])


def divergence(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    """D_net and D_pop, beside those of the untrained network and of the data themselves."""
    frames = [networks(table).sort_index().assign(state="trained")]
    for blank in results.where(role="untrained"):
        data, trained = blank.load(), results.where(role="generative", **blank.labels)
        learned, truths = (
            histogram(data.samples_hz.values, _bins(results)),
            [_truth(results, s) for s in trained],
        )
        fresh = [
            histogram(_draw(results, s.spec.data, data.samples_hz.shape[:2]), _bins(results))
            for s in trained
        ]
        for state, candidates in (("untrained", [learned] * len(truths)), ("floor", fresh)):
            d_net = np.mean(
                [jensen_shannon(p, q) for p, q in zip(candidates, truths, strict=True)], axis=0
            )
            frames.append(per_run(blank, data, d_net=d_net, state=state))
    each = joined(frames)
    return joined(
        part
        for group, frame in each.groupby("group", sort=False)
        for part in (
            summarised(frame, str(group), "state", "rule", "d_net").assign(measure="D_pop"),
            rows(group, frame.state, frame.rule, frame.d_net, seed=frame.seed, measure="D_net"),
        )
    )


def distributions(results: Results, table: pd.DataFrame, rule: str) -> pd.DataFrame:
    bins, trained = _bins(results), results.where(role="generative")
    centres, own = (np.arange(bins) + 0.5) * MAX_HZ / bins, table[table.rule == rule]
    ranking = networks(own)
    best, frames = ranking.iloc[0], []
    for stored in trained.where(rule=rule):
        name, data = stored.labels["dataset"], stored.load()
        learned = histogram(data.samples_hz.values, bins)
        maps = {"data": _truth(results, stored)}
        for other in (
            trained.where(rule=COMPUTATIONAL, dataset=name) if rule != COMPUTATIONAL else ()
        ):
            maps["computational"] = histogram(other.load().samples_hz.values[0], bins)
        maps["best network"] = learned[list(data.seed.values).index(best.seed)]
        maps["population mean"] = learned.mean(0)
        frames += [
            grid("A", column, centres, centres, values, dataset=name)
            for column, values in maps.items()
        ]
    top_hz = MAX_HZ * max(1, stored.spec.prior_scale)
    prior = histogram(
        stored.spec.prior_scale * _draw(results, stored.spec.prior, (PRIOR_SAMPLES,)), bins, top_hz
    )
    frames.append(grid("B", "prior", centres * top_hz / MAX_HZ, centres * top_hz / MAX_HZ, prior))
    names = list(own.dataset.unique())
    for kind, label in (("data", "data"), ("mean", "population means")):
        confusion = pd.crosstab(own[f"nearest_{kind}"], own.dataset).reindex(
            names, columns=names, fill_value=0
        )
        counts = np.bincount(ranking[f"matches_{kind}"], minlength=len(names) + 1)
        frames += [
            grid("C", label, names, names, confusion.to_numpy()),
            rows("D", label, range(len(counts)), counts),
        ]
    frames.append(summarised(ranking.assign(what="D_pop"), "summary", "what", "rule", "d_net"))
    return joined([*frames, rows("summary", "best D_net", [best.seed], [best.d_net])])
