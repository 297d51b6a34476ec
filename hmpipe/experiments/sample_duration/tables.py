"""Divergence against the length of a sample, with the length of training held fixed."""

from typing import NamedTuple

import pandas as pd

from hmpipe.analysis.tables import summarised
from hmpipe.experiments.generative import tables as generative
from hmpipe.store.results import Results

runs = generative.runs


class Durations(NamedTuple):
    divergence: pd.DataFrame


def durations(results: Results, table: pd.DataFrame) -> Durations:
    networks = table.groupby(["rule", "sample_ms", "seed"]).js.mean().reset_index()
    means = summarised(networks, "rule", "sample_ms", "js", "95% interval")
    return Durations(means.assign(datasets=", ".join(table.dataset.unique())))
