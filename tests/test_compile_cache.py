"""Workers start together on a compile cache in any state."""

import os
import platform
import shutil
import subprocess
import sys

import pytest

SCRIPT = """
import brian2 as b2, hmpipe.device
b2.set_device("fused")
model = "dv/dt = (2 - v)/(10*ms) : 1"
cells = b2.NeuronGroup(40, model, threshold="v > 1", reset="v = 0", method="euler", name="cells")
spikes = b2.SpikeMonitor(cells, name="spikes")
b2.Network(cells, spikes).run(100*b2.ms)
print(spikes.num_spikes)
"""
# File modes do not bind root, so writing is stopped where Python opens a file.
NO_WRITING_OR_COMPILING = """
import os, sys, numba.core.compiler
def read_only(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        if str(arguments[0]).startswith(os.environ["XDG_CACHE_HOME"]):
            raise PermissionError(arguments[0])
sys.addaudithook(read_only)
numba.core.compiler.compile_extra = lambda *_, **__: sys.exit("It was compiled again.")
"""
OLDER_CPU = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}


def all_run(cache, *environments, script=SCRIPT):
    base = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    base.pop("NUMBA_CACHE_DIR", None)
    started = [
        subprocess.Popen([sys.executable, "-c", script], env=base | e, stdout=subprocess.PIPE)
        for e in environments
    ]
    assert [int(process.communicate(timeout=120)[0]) for process in started] == [560] * len(started)


@pytest.mark.slow
def test_cold_mixed_damaged_and_unwritable(tmp_path):
    all_run(tmp_path, {}, {}, OLDER_CPU)
    compiled = list(tmp_path.rglob("*.compiled"))
    assert len(compiled) == 2 or platform.system() != "Linux"
    damaged = {}
    for file in compiled:
        content = bytearray(file.read_bytes())
        content[len(content) // 3] ^= 1
        file.write_bytes(content)
        damaged[file] = content
    (tmp_path / "file").touch()  # Not even root can make a folder below it.
    all_run(tmp_path, {}, OLDER_CPU, {"XDG_CACHE_HOME": str(tmp_path / "file" / "cache")})
    assert all(file.read_bytes() != content for file, content in damaged.items())


@pytest.mark.slow
def test_a_read_only_copy_of_a_cache_is_read(tmp_path):
    all_run(tmp_path / "first", {})
    shutil.copytree(tmp_path / "first", tmp_path / "copy", copy_function=shutil.copy)
    all_run(tmp_path / "copy", {}, script=NO_WRITING_OR_COMPILING + SCRIPT)
