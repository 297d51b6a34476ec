"""Figure 12."""

import pandas as pd

from hmpipe.figures.common import Drawn, count, curves, figure, letter, panel


def tau2(table: pd.DataFrame) -> Drawn:
    fig = figure(2.7)
    deviation, matching = fig.subplots(1, 2)
    curves(deviation, panel(table, "A"), xlabel="τ2 (ms)", ylabel="Mean |r_O − r_T| (Hz)")
    deviation.set_ylim(bottom=0)
    curves(
        matching,
        panel(table, "B"),
        xlabel="τ2 (ms)",
        ylabel="Share of datasets matched",
        ylim=(0, 1.03),
    )
    letter(deviation, "A")
    letter(matching, "B")
    return fig, (
        "The effect of τ2. (A) The delta-rule circuit's deviation from its target after training. (B) The"
        f" share of a group's datasets that a network matches,"
        f" against the means of the other networks. Bars are SEM, {count(table)} wirings."
    )
