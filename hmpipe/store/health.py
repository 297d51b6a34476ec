"""When a run is flagged, from the summary that is stored with it."""

from collections.abc import Mapping

SILENT_HZ = 1.0
SATURATED_HZ = 150.0
MOST_AT_BOUND = 0.5


def flags(summary: Mapping[str, float]) -> str:
    found = {
        "silent pool": summary.get("lowest_pool_hz", SILENT_HZ) < SILENT_HZ,
        "saturated pool": summary.get("highest_pool_hz", 0) > SATURATED_HZ,
        "weights at a bound": summary.get("share_at_bound", 0) > MOST_AT_BOUND,
    }
    return "; ".join(name for name, holds in found.items() if holds)
