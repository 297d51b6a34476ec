"""The scorecard: a row for each published number, for each claim, and for each part of a claim."""

from collections.abc import Iterator
from dataclasses import asdict
from string import ascii_lowercase
from typing import Any

import pandas as pd

from hmpipe.analysis.claims import CLAIMS
from hmpipe.analysis.published import TOLERANCE, Tables, numbers
from hmpipe.analysis.verdicts import NOT_REPRODUCED, VERDICTS, Estimate, describe, mean_of

COLUMNS = [
    "claim",
    "circuit",
    "published",
    "measured",
    "ci_low",
    "ci_high",
    "n",
    "verdict",
    "kind",
    "test",
    "note",
]
# What the tests read from targets that a config can leave without runs.
READ = """circuit rule tau2_ms seed dataset group js matches_data matches_mean deviation_hz
before_on_weight after_on_weight after_on_target late_change last_weight on_formula
nullcline_shift_hz sample_ms""".split()  # noqa: SIM905
OURS = "The circuit is not the paper's."


def _row(claim: str, kind: str, estimate: Estimate, low: float, high: float) -> dict[str, Any]:
    test = f"95% {estimate.interval} {describe(low, high)}" if estimate.n else "not run"
    return {
        "claim": claim,
        "kind": kind,
        **asdict(estimate),
        "verdict": estimate.verdict(low, high),
        "test": test,
    }


def _rows(tables: Tables) -> Iterator[dict[str, Any]]:
    for number in numbers(tables):
        margin = number.tolerance or TOLERANCE * number.published
        row = _row(
            number.name, "number", number.ours, number.published - margin, number.published + margin
        )
        side = "lower" if number.ours.measured < number.published else "higher"
        differs = f"Ours is {side}. " * (row["verdict"] == NOT_REPRODUCED)
        yield row | {"published": number.published, "note": differs + number.note}
    for index, (claim, make_parts) in enumerate(CLAIMS.items(), start=1):
        parts = [
            _row(f"{index}{letter}. {part.name}", "part", mean_of(part.values), part.low, part.high)
            for letter, part in zip(ascii_lowercase, make_parts(tables), strict=False)
        ]
        weakest = max(parts, key=lambda part: VERDICTS.index(part["verdict"]))
        note = f"The figures are those of part {weakest['claim'].split('.')[0]}."
        yield weakest | {
            "claim": f"{index}. {claim}",
            "kind": "claim",
            "test": "the worst verdict of its parts",
            "note": note,
        }
        yield from parts


def scorecard(tables: dict[str, pd.DataFrame | None], circuits: list[str]) -> pd.DataFrame:
    filled = {
        name: pd.DataFrame(columns=READ, dtype=float) if t is None else t
        for name, t in tables.items()
    }
    frames = []
    for circuit in sorted(circuits, key=lambda name: name != "paper"):
        frame = pd.DataFrame(
            _rows({name: table[table.circuit == circuit] for name, table in filled.items()})
        )
        note = (
            frame.note.fillna("")
            if circuit == "paper"
            else (frame.note.fillna("") + " " + OURS).str.strip()
        )
        frames.append(frame.assign(circuit=circuit, note=note))
    return pd.concat(frames).sort_index(kind="stable")[COLUMNS]
