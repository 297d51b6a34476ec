"""How near each learned distribution is to its dataset, and which dataset it is nearest to."""

import numpy as np
import pandas as pd
import xarray as xr

from hmpipe.analysis.metrics import jensen_shannon
from hmpipe.analysis.reference import Reference, Scores, baselines, of_dataset
from hmpipe.analysis.tables import joined, ordered, per_run
from hmpipe.config.data import Recorded
from hmpipe.datasets.bins import histogram
from hmpipe.store.results import Results, Stored

CANDIDATES = {"data": "data", "mean": "means of all networks", "others": "means of the others"}


def reference_of(results: Results, stored: Stored) -> Reference:
    return of_dataset(stored.store, stored.task.data, results.settings.analysis.bins)


def is_population(results: Results, stored: Stored) -> bool:
    """Unlike the paper's datasets, which are mixtures of two units."""
    return isinstance(stored.task.data, Recorded) or reference_of(results, stored).units > 2


def _candidate(reference: Reference) -> np.ndarray:
    """Counts are spread over their steps, or any smooth rival would be nearer than their lattice."""
    scale = reference.scale
    if reference.units > 2 or not scale.step.any():
        return reference.probabilities[0]
    jitter = np.random.default_rng(0).uniform(-0.5, 0.5, reference.held_out_hz.shape)
    return histogram(reference.held_out_hz + jitter * scale.step / scale.per_hz, reference.bins)


def _correlation(probabilities: np.ndarray) -> np.ndarray:
    index = np.arange(probabilities.shape[-1])
    a, b = index[:, None], index[None, :]
    mean = [(probabilities * term).sum((-2, -1)) for term in (a, b, a * a, b * b, a * b)]
    with np.errstate(invalid="ignore", divide="ignore"):
        return (mean[4] - mean[0] * mean[1]) / np.sqrt(
            (mean[2] - mean[0] ** 2) * (mean[3] - mean[1] ** 2)
        )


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


def _untrained(stored: Stored, reference: Reference) -> list[Scores]:
    """Of the same wirings before training. NaN where those were not run."""
    found = {}
    if stored.untrained:
        samples_hz = stored.untrained.load().samples_hz
        found = dict(zip(samples_hz.seed.values, samples_hz.values, strict=True))
    return [
        reference.score(found[s]) if s in found else Scores(np.nan) for s in stored.series.seeds
    ]


def _scores(results: Results, stored: Stored, data: xr.Dataset) -> pd.DataFrame:
    reference, samples_hz = reference_of(results, stored), data.samples_hz.values
    trained, untrained = list(map(reference.score, samples_hz)), _untrained(stored, reference)
    hidden, samples = data.sizes["target"] - data.sizes["unit"], data.sizes["sample"]
    fixed = baselines(stored.store, stored.task.data, reference.bins, hidden, samples)
    beside = {"untrained": untrained} | {name: [one] * len(trained) for name, one in fixed.items()}
    table = pd.DataFrame(trained).join(
        [pd.DataFrame(v).add_prefix(f"{k}_") for k, v in beside.items()]
    )
    table["gain_over_untrained"] = list(map(reference.gain, trained, untrained))
    table["gain_over_shuffle"] = np.nan
    if is_population(results, stored):
        table["gain_over_shuffle"] = list(map(reference.gain, trained, beside["shuffled"]))
    table["correlation"] = table["data_correlation"] = np.nan
    if reference.units == 2:
        table["correlation"] = [
            _correlation(histogram(one, reference.bins)).item() for one in samples_hz
        ]
        table["data_correlation"] = _correlation(reference.probabilities[0])
    return table.assign(share_negative=data.share_negative.values, neurons=reference.units)


def _one_group(group: Results) -> pd.DataFrame:
    """The datasets of one prior, learned under one condition."""
    names = np.array([stored.labels["dataset"] for stored in group])
    loaded, scores, truths = [stored.load() for stored in group], [], []
    for stored, data in zip(group, loaded, strict=True):
        scores.append(_scores(group, stored, data))
        truths.append(_candidate(reference_of(group, stored)))
    nearest = _nearest([data.samples_hz for data in loaded], np.array(truths), names)
    frames = []
    for k, (stored, data) in enumerate(zip(group, loaded, strict=True)):
        found = pd.DataFrame([nearest[k, seed] for seed in stored.series.seeds], dtype="string")
        matches = (found == names[k]).astype("boolean").add_prefix("matches_")
        frames.append(per_run(stored, data, **scores[k], **matches, **found.add_prefix("nearest_")))
    return joined(frames)


def runs(results: Results) -> pd.DataFrame:
    groups = results.where(role="generative").split(ignoring="dataset")
    return ordered(
        joined(map(_one_group, groups)),
        "circuit rule tau2_ms dataset seed js correlation_explained matches_data matches_mean matches_others",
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
