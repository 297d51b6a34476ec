"""How near each learned distribution is to its dataset, and which dataset it is nearest to."""

import numpy as np
import pandas as pd
import xarray as xr

from hmpipe.analysis.metrics import jensen_shannon
from hmpipe.analysis.tables import (
    joined,
    ordered,
    per_run,
    untrained_scores,
)
from hmpipe.config.data import Distribution, Mixture, Recorded
from hmpipe.datasets.bins import histogram, mixture_probabilities
from hmpipe.datasets.sampling import sampler
from hmpipe.store.recordings import read_rows
from hmpipe.store.results import Results, Stored

FLOOR_DRAWS = 5
CANDIDATES = {"data": "data", "mean": "means of all networks", "others": "means of the others"}


def _bins(results: Results) -> int:
    return results.settings.analysis.bins


def truth_of(results: Results, stored: Stored) -> np.ndarray:
    """A mixture's own bin probabilities, or those of a file's held-out rows."""
    data = stored.task.data
    if isinstance(data, Mixture):
        return mixture_probabilities(data, _bins(results))
    assert isinstance(data, Recorded)
    return histogram(read_rows(stored.store, data.digest, "held_out"), _bins(results))


def draw_from(
    stored: Stored, distribution: Distribution | None, shape: tuple[int, ...]
) -> np.ndarray:
    assert distribution is not None
    digests = [distribution.digest] if isinstance(distribution, Recorded) else []
    held = {digest: read_rows(stored.store, digest) for digest in digests}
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


def _divergences(samples_hz: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each seed. One at a time, since fine histograms are large."""
    return np.array([jensen_shannon(histogram(one, len(truth)), truth) for one in samples_hz])


def _nearest(
    samples_hz: list[xr.DataArray], truths: np.ndarray, names: np.ndarray
) -> dict[tuple[int, int], dict[str, str | None]]:
    """By dataset and seed, the nearest of the data, of the means of all networks, and of the others'."""
    bins = truths.shape[-1]
    sums = np.array(
        [len(s) * histogram(s.values.reshape(-1, s.shape[-1]), bins) for s in samples_hz]
    )
    counts = np.array([len(s) for s in samples_hz])[:, None, None]
    by_seed = [dict(zip(s.seed.values.tolist(), s.values, strict=True)) for s in samples_hz]
    found = {}
    for seed in set().union(*by_seed):
        ran = [k for k, runs in enumerate(by_seed) if seed in runs]
        own = np.zeros_like(sums)
        own[ran] = [histogram(by_seed[k][seed], bins) for k in ran]
        others = (sums - own).clip(0)
        candidates = {"data": truths, "mean": sums / counts}
        if counts.min() > 1:
            candidates["others"] = others / others.sum((1, 2), keepdims=True)
        for k in ran:
            found[k, seed] = dict.fromkeys(CANDIDATES) | {
                kind: names[jensen_shannon(own[k], maps).argmin()]
                for kind, maps in candidates.items()
                if len(names) > 1  # With no rival there is nothing to match.
            }
    return found


def _scores(stored: Stored, data: xr.Dataset, truth: np.ndarray) -> dict[str, np.ndarray]:
    samples_hz = data.samples_hz.values
    js = _divergences(samples_hz, truth)
    untrained = untrained_scores(stored, lambda blank: _divergences(blank.samples_hz.values, truth))
    fresh = draw_from(stored, stored.task.data, (FLOOR_DRAWS, samples_hz.shape[1]))
    return {
        "js": js,
        "untrained_js": untrained,
        "floor_js": _divergences(fresh, truth).mean(),
        "gain_over_untrained": 1 - js / untrained,
        "correlation": np.array([_correlation(histogram(one, len(truth))) for one in samples_hz]),
        "data_correlation": _correlation(truth),
        "share_negative": data.share_negative.values,
    }


def _one_group(group: Results) -> pd.DataFrame:
    """The datasets of one prior, learned under one condition."""
    names = np.array([stored.labels["dataset"] for stored in group])
    loaded = [stored.load() for stored in group]
    truths = np.array([truth_of(group, stored) for stored in group])
    nearest = _nearest([data.samples_hz for data in loaded], truths, names)
    frames = []
    for k, (stored, data) in enumerate(zip(group, loaded, strict=True)):
        found = pd.DataFrame([nearest[k, seed] for seed in stored.series.seeds], dtype="string")
        matches = (found == names[k]).astype("boolean").add_prefix("matches_")
        scores = _scores(stored, data, truths[k])
        frames.append(per_run(stored, data, **scores, **matches, **found.add_prefix("nearest_")))
    return joined(frames)


def runs(results: Results) -> pd.DataFrame:
    groups = results.where(role="generative").split(ignoring="dataset")
    return ordered(
        joined(map(_one_group, groups)),
        "circuit rule tau2_ms dataset seed js matches_data matches_mean matches_others",
    )


def networks(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each network and group: D_net, and its numbers of matches. The best comes first."""
    matches = [f"matches_{kind}" for kind in CANDIDATES]
    table = table.astype(dict.fromkeys(matches, float))
    by = table.groupby(["circuit", "rule", "tau2_ms", "group", "seed"], dropna=False)
    summary = by.agg(
        d_net=("js", "mean"),
        untrained=("untrained_js", "mean"),
        floor=("floor_js", "mean"),
        datasets=("dataset", "count"),
    )
    ranked = summary.join(by[matches].sum(min_count=1)).reset_index()
    return ranked.sort_values(["matches_data", "d_net"], ascending=[False, True])
