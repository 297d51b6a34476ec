"""What each mechanism gives: the change on the same wirings when it is switched off."""

import pandas as pd

from hmpipe.analysis import decoding, generative
from hmpipe.analysis.tables import joined, ordered, summarised
from hmpipe.store.results import Results


def runs(results: Results) -> pd.DataFrame:
    return ordered(
        joined([generative.runs(results), decoding.runs(results)]),
        "circuit variant rule dataset seed js rmse",
    )


def ablation(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    frames = []
    for measure in ("js", "rmse"):
        values = table.pivot_table(measure, ["rule", "seed"], "variant", sort=False)
        changes = values.drop(columns="whole").sub(values["whole"], axis=0)
        if measure == "rmse" and table.pooled_rmse.notna().any():
            # Pooling is added, not taken away. Each set of networks is paired with its own members.
            whole = table[(table.variant == "whole") & table.rmse.notna()].set_index(
                ["rule", "seed"]
            )
            size = results.settings.pooled_networks[whole.circuit.iloc[0]]
            members = whole.rmse.groupby("rule").transform(
                lambda v, n=size: v.rolling(n).mean().shift(1 - n)
            )
            changes[f"pooling {size} networks"] = whole.pooled_rmse - members
        long = changes.melt(var_name="variant", ignore_index=False).reset_index().dropna()
        whole_mean = values["whole"].groupby("rule").mean()
        summary = summarised(long, measure, "rule", "variant", "value", "95% interval")
        frames.append(summary.assign(whole=summary.series.map(whole_mean)))
    return joined(frames).assign(datasets=", ".join(table.dataset.dropna().unique()))
