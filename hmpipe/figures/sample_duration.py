"""Learning against the length of a sample."""

import pandas as pd

from hmpipe.figures.common import Drawn, count, curves, figure


def sample_duration(table: pd.DataFrame) -> Drawn:
    fig = figure(2.6, 3.6)
    curves(
        fig.subplots(),
        table,
        xlabel="Sample length (ms)",
        ylabel="Jensen–Shannon divergence (bits)",
        xticks=table.x.unique(),
    )
    return fig, (
        f"Divergence on datasets {table.datasets.iloc[0]} against the length of a sample in training. The"
        f" lengths of training and of a test sample are fixed. Bars are 95% intervals, {count(table)} wirings."
    )
