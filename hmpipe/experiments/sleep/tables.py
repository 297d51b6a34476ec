"""What extra sleep gains at each checkpoint of training."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hmpipe.analysis.metrics import decoded, rmse
from hmpipe.analysis.tables import joined, per_run, summarised
from hmpipe.config.data import Line
from hmpipe.store.results import Results

CURVES = {"rmse": "through training", "slept_rmse": "after extra sleep", "gain": "gain"}


def runs(results: Results) -> pd.DataFrame:
    frames = []
    for stored in results.where(role="sleep"):
        data = stored.load()
        errors = rmse(decoded(data.hidden_hz.values, Line()), data.position.values)
        untrained = errors[:, 0, 0] if data.checkpoint[0] == 0 else np.nan
        learning = {"gain_over_untrained": 1 - errors[:, -1, 0] / untrained}
        for position, checkpoint in enumerate(data.checkpoint.values):
            before, after = errors[:, position].T
            scores = {"rmse": before, "slept_rmse": after, "gain": before - after}
            frames.append(per_run(stored, data, checkpoint=checkpoint, **scores, **learning))
    return joined(frames)


class Gains(NamedTuple):
    rmse: pd.DataFrame


def gains(results: Results, table: pd.DataFrame) -> Gains:
    long = table.rename(columns=CURVES).melt(["rule", "checkpoint"], list(CURVES.values()))
    return Gains(summarised(long, "variable", "checkpoint", "value", by=["rule"]))
