"""The one definition of a healthy run."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import BaseModel, JsonValue

from hmpipe.store.files import open_zip

SILENT_HZ = 1.0
SATURATED_HZ = 150.0
MOST_AT_BOUND = 0.5
DIVERGED_HZ = 1000.0  # No dataset or prior comes near it.
MOST_NEGATIVE = 0.01
OUTPUTS = ("samples_hz", "hidden_hz", "after_hz")


class Attributes(BaseModel):
    """What a run's file says of itself."""

    format_version: int
    spec: dict[str, JsonValue]  # as the release that made it had it
    calibration: dict[str, float] | None
    provenance: dict[str, JsonValue]
    summary: dict[str, float]


def read_attributes(run: Path) -> Attributes:
    """Without its arrays, or the libraries that read them."""
    with open_zip(run) as archive:
        return Attributes(**json.loads(archive.read("zarr.json"))["attributes"])


def output_summary(rates_hz: np.ndarray) -> dict[str, float]:
    return {
        "largest_output_hz": float(np.abs(rates_hz).max()),
        "share_negative": float((rates_hz < 0).mean()),
    }


def flags(summary: Mapping[str, float]) -> str:
    """``gain_over_untrained`` is known once the run is scored, and the rest as soon as it ends."""
    found = {
        "diverged": summary.get("largest_output_hz", 0) > DIVERGED_HZ,
        "worse than untrained": summary.get("gain_over_untrained", 0) < 0,
        "negative rates": summary.get("share_negative", 0) > MOST_NEGATIVE,
        "silent pool": summary.get("lowest_pool_hz", SILENT_HZ) < SILENT_HZ,
        "saturated pool": summary.get("highest_pool_hz", 0) > SATURATED_HZ,
        "weights at a bound": summary.get("share_at_bound", 0) > MOST_AT_BOUND,
    }
    return "; ".join(name for name, holds in found.items() if holds)
