"""Divergence against the length of a sample, with the length of training held fixed."""

import pandas as pd

from hmpipe.analysis import generative
from hmpipe.analysis.tables import summarised
from hmpipe.store.results import Results

runs = generative.runs


def sample_duration(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    networks = table.groupby(["rule", "sample_ms", "seed"]).js.mean().reset_index()
    return summarised(networks, "A", "rule", "sample_ms", "js", "95% interval").assign(
        datasets=", ".join(table.dataset.unique())
    )
