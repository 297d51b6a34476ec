"""Workers start together on a compile cache in any state."""

import os
import platform
import subprocess
import sys

SCRIPT = """
import brian2 as b2, hmpipe.device
b2.set_device("fused")
model = "dv/dt = (2 - v)/(10*ms) : 1"
cells = b2.NeuronGroup(40, model, threshold="v > 1", reset="v = 0", method="euler", name="cells")
spikes = b2.SpikeMonitor(cells, name="spikes")
b2.Network(cells, spikes).run(100*b2.ms)
print(spikes.num_spikes)
"""
OLDER_CPU = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}


def all_run(cache, *environments):
    base = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    started = [
        subprocess.Popen([sys.executable, "-c", SCRIPT], env=base | e, stdout=subprocess.PIPE)
        for e in environments
    ]
    assert [int(process.communicate(timeout=120)[0]) for process in started] == [560] * len(started)


def test_cold_mixed_damaged_and_unwritable(tmp_path):
    all_run(tmp_path, {}, {}, OLDER_CPU)
    compiled = list(tmp_path.rglob("*.nbc"))
    assert len(compiled) == 2 or platform.system() != "Linux"
    for file in compiled:
        file.write_bytes(file.read_bytes()[:100])
    (tmp_path / "file").touch()  # Not even root can make a folder below it.
    all_run(tmp_path, {}, {}, {"XDG_CACHE_HOME": str(tmp_path / "file" / "cache")})
