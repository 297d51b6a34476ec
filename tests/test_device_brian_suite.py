"""The tests that ship with Brian2, run on the fused device.

They change Brian2's global state, so this file runs itself as a script to host them.
"""

import gc
import json
import subprocess
import sys
from pathlib import Path

import brian2 as b2
import pytest

from hmpipe.device import UnsupportedFeatureError

FEWEST_PASSED = 195
# It spends minutes in SymPy before any device is reached.
TOO_SLOW = "test_check_for_invalid_values_linear_integrator"


class OnFused:
    """The pytest plugin that Brian2's conftest.py expects, and a record of each outcome."""

    def __init__(self):
        self.outcomes = {"passed": [], "refused": [], "skipped": [], "failed": []}

    def pytest_configure(self, config):
        config.device, config.device_options = "fused", {}
        config.brian_prefs = {"codegen.target": "numpy"}
        config.fail_for_not_implemented = True

    def pytest_collection_finish(self):
        gc.freeze()  # Brian2 and the device both collect garbage at each run.

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        if call.when == "call" or not report.passed:
            refused = call.excinfo and call.excinfo.errisinstance(UnsupportedFeatureError)
            self.outcomes["refused" if refused else report.outcome].append(item.name)
        return report


@pytest.mark.slow
def test_brians_own_tests_pass_or_are_refused_by_name(tmp_path):
    record = tmp_path / "outcomes.json"
    done = subprocess.run(
        [sys.executable, __file__, record], cwd=tmp_path, capture_output=True, text=True
    )
    assert record.exists(), done.stdout + done.stderr
    outcomes = json.loads(record.read_text())
    assert not outcomes["failed"], done.stdout
    assert len(outcomes["passed"]) >= FEWEST_PASSED


if __name__ == "__main__":
    package, plugin = Path(b2.__file__).parent, OnFused()
    options = ["-c", package / "tests" / "pytest.ini", "--confcutdir", package, "--tb=short", "-q"]
    options += ["-p", "no:cacheprovider", "-m", "standalone_compatible and not long and not gsl"]
    options += ["-k", f"not {TOO_SLOW}"]
    pytest.main([*map(str, options), str(package / "tests"), *sys.argv[2:]], plugins=[plugin])
    Path(sys.argv[1]).write_text(json.dumps(plugin.outcomes))
