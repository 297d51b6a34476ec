"""Time runs through the public API alone, so that an earlier commit can run this file too.

It prints the CPU seconds of each case as JSON.
"""

import json
import time
from typing import Any

import hmpipe
from hmpipe.execute.run import calibration_for, quieten_brian


def _seconds(circuit: str, duration_s: float, **definition: Any) -> float:
    config = {
        "circuit_definitions": {circuit: definition},
        "training": {"duration_s": duration_s},
        "experiments": {"generative": {"test_samples": 20}},
    }
    spec = hmpipe.make_spec(circuit=circuit, rule="stdpi", dataset="d", seed=1000, config=config)
    started = time.process_time()
    hmpipe.run_spec(spec)
    return time.process_time() - started


def _run(duration_s: float, sensory: int, hidden: int) -> float:
    """The best of four. The first also calibrates and compiles."""
    units = {"sensory": sensory, "hidden": hidden}
    return min(_seconds("improved", duration_s, units=units) for _ in range(4))


def _calibration() -> float:
    _seconds("paper", 10)  # It compiles.
    calibration_for.cache_clear()
    return _seconds("paper", 10) - _seconds("paper", 10)


if __name__ == "__main__":
    quieten_brian()
    seconds = {
        "`improved`, 2 + 2 units, 2,000 s": _run(2000, 2, 2),
        "`improved`, 16 + 3 units, 500 s": _run(500, 16, 3),
        "A calibration": _calibration(),
    }
    print(json.dumps(seconds))
