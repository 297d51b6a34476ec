"""What the device's tests share."""

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms

import hmpipe.device  # noqa: F401 (registers the device)


@pytest.fixture(autouse=True)
def clean_brian():
    b2.prefs.codegen.target = "numpy"
    b2.prefs.core.default_float_dtype = np.float64
    yield
    b2.prefs.core.default_float_dtype = np.float64
    b2.defaultclock.dt = 0.1 * ms
    b2.set_device("runtime")


def on(device, build, seed=0):
    b2.set_device(device)
    b2.defaultclock.dt = 0.1 * ms
    return build(np.random.default_rng(seed))


def assert_agrees(build, seed=0, rtol=1e-9, atol=1e-14):
    """``build`` runs a network and returns arrays. They are compared, and Brian2's returned."""

    def arrays(rng):
        return [np.array(x) for x in build(rng)]

    expected = on("runtime", arrays, seed)
    for k, (ours, theirs) in enumerate(zip(on("fused", arrays, seed), expected, strict=True)):
        np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=atol, err_msg=f"array {k}")
    return expected


def connect(synapses, rng, p):
    i, j = np.nonzero(rng.random((len(synapses.source), len(synapses.target))) < p)
    synapses.connect(i=i, j=j)
    return synapses
