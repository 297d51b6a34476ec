"""Rows that are not samples, and columns that are not neurons."""

import re

import numpy as np

from hmpipe.config.base import ConfigError
from hmpipe.datasets.table import Table, listing, plain

LOOKED_AT = 100_000  # rows
NOT_A_NEURON = re.compile(
    r"(.*[\W_])?(time|times|timestamps?)([\W_].*)?"
    r"|(t|ts|s|ms|sec|seconds|trials?|bin|frame|sample|row|index|idx|id|label|class|condition"
    r"|stim|stimulus|session|block|epoch|subject|animal|choice|orientation|direction|contrast"
    r"|position|speed|unit|neuron|cluster)"
    r"([\W_]*(s|ms|sec|min|deg|id|idx|index|no|num|number|type|start)\W*)?"
)


def is_time_or_label(name: str) -> bool:
    return NOT_A_NEURON.fullmatch(plain(name)) is not None


def require(table: Table, is_good: np.ndarray, complaint: str) -> None:
    if not is_good.all():
        row, column = divmod(int(is_good.argmin()), is_good.shape[1])
        value = table.values[row, column]
        shown = "the value" if np.isnan(value) else f"{value:g}"
        raise ConfigError(f"{table.place(row)}: {shown} in '{table.names[column]}' {complaint}")


def _counts_rows(column: np.ndarray) -> bool:
    """Whether it only rises, as a time or a sorted label does, or mostly moves by one step."""
    steps = np.diff(column.astype(float))
    if (steps >= 0).all() and (column > column[0]).mean() > 0.1:
        return True
    usual = np.median(steps)
    return bool(usual > 0 and np.isclose(steps, usual, rtol=0.02).mean() > 0.7)


def refuse_times_and_labels(table: Table) -> None:
    spread = table.values[:: -(-len(table.values) // LOOKED_AT)]
    doubtful = [
        name
        for k, name in enumerate(table.names)
        if (is_time_or_label(name) and (k == 0 or len(name) > 1))  # Neurons may be lettered.
        or _counts_rows(table.values[:LOOKED_AT, k])
        or _counts_rows(spread[:, k])
    ]
    if doubtful:
        raise ConfigError(
            f"has what looks like a time or a label in {listing(doubtful)}. Set 'exclude:"
            f" {doubtful[:8]}', or list the neurons in 'columns'. If each row is a spike, set"
            " 'spike_times' and 'window_ms'"
        )


def refuse_totals(table: Table) -> None:
    """A spreadsheet's last row may sum up the others, with no label to say so."""
    above, last = table.values[:-1], table.values[-1]
    totals = above.sum(0, dtype=float)
    if (last != above[0]).all() and (np.abs(last) > np.abs(above[:LOOKED_AT]).max(0)).all():
        is_summary = np.allclose(last, totals, rtol=1e-3)
    else:
        is_summary = (last % 1 != 0).any() and np.allclose(last, totals / len(above), 2e-4, 0)
    if is_summary and (last != above[0]).any():
        raise ConfigError(
            f"{table.place(len(above))} is the sum or the mean of the rows above it. Remove it, or"
            " list it in 'skip_lines'"
        )
