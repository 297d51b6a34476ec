"""The fused device against Brian2's own NumPy runtime, on networks that are not our model."""

import ast

import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, ms, mV
from device_helpers import assert_agrees, clean_brian, connect, on  # noqa: F401

from hmpipe.device import UnsupportedFeatureError
from hmpipe.device.operations import operations


def drive(rng, size, seconds=0.2, rate=60, **options):
    steps, neurons = np.nonzero(rng.random((int(seconds * 1e4), size)) < rate * 1e-4)
    return b2.SpikeGeneratorGroup(size, neurons, steps * 0.1 * ms, name="drive", **options)


def recurrent(rng):
    """Refractoriness, subgroups across word boundaries, a delay and every kind of monitor."""
    model = """dv/dt = (g - (v + 49*mV))/(20*ms) : volt (unless refractory)
               dg/dt = -g/(5*ms) : volt"""
    cells = b2.NeuronGroup(
        150, model, threshold="v > -50*mV", reset="v = -60*mV", refractory=5 * ms, name="cells"
    )
    cells.v = rng.uniform(-60, -50, 150) * mV
    excite = b2.Synapses(cells[:100], cells, on_pre="g += 1.6*mV", delay=1.5 * ms, name="e")
    inhibit = b2.Synapses(cells[100:], cells[5:140], on_pre="v -= 0.5*mV", name="i")
    spikes, some = b2.SpikeMonitor(cells, "g", name="s"), b2.SpikeMonitor(cells[70:130], name="z")
    state = b2.StateMonitor(cells[10:], ["v", "g"], [0, 77], dt=1 * ms, name="state")
    rate = b2.PopulationRateMonitor(cells[3:90], name="rate")
    synapses = connect(excite, rng, 0.2), connect(inhibit, rng, 0.01)
    network = b2.Network(cells, *synapses, spikes, some, state, rate)
    network.run(60.3 * ms)
    network.run(100 * ms)
    found = spikes.i, spikes.t, spikes.g, some.i, some.count, state.v, state.t, rate.rate, rate.t
    return [*found, cells.lastspike, cells.t, network.t]


def stdp(rng):
    """Event-driven traces on blocked synapses, pre and post, with a monitor on the weights."""
    source = drive(rng, 70)
    cells = b2.NeuronGroup(
        20, "dv/dt = -v/(10*ms) : 1", threshold="v > 1", reset="v = 0", name="cells"
    )
    synapses = b2.Synapses(
        source,
        cells,
        """w : 1
           dx/dt = -x/tau : 1 (event-driven)
           dy/dt = -y/tau : 1 (event-driven)""",
        on_pre="v += w; x += 0.01; w = clip(w + y, 0, 0.3)",
        on_post="y -= 0.012; w = clip(w + x, 0, 0.3)",
        name="plastic",
    )
    connect(synapses, rng, 0.5).w = "0.05 + 0.001*i + 0.002*j"
    weights, spikes = b2.StateMonitor(synapses, "w", [1, 50], name="w"), b2.SpikeMonitor(cells)
    tau = 20 * ms  # noqa: F841 (found in the caller's frame, as on any device)
    b2.Network(source, cells, synapses, weights, spikes).run(200 * ms)
    return spikes.i, spikes.t, synapses.w, weights.w


def indirect(rng):
    """Sums, links, tables, shared writes, a periodic generator and parallel synapses."""
    table = b2.TimedArray(rng.random((7, 9)), dt=10 * ms, name="table")
    wave = b2.TimedArray(rng.random(30), dt=2 * ms, name="wave")
    source = drive(rng, 5, seconds=0.02, rate=200, period=20 * ms)
    cells = b2.NeuronGroup(
        9,
        """dv/dt = (2*table(t, i) + gap + lift + 0.1*other - v)/(5*ms) : 1
           gap : 1
           lift : 1 (shared)
           other : 1 (linked)
           n : integer""",
        threshold="v > 1 + wave(t)",
        reset="v = 0; n += 1",
        method="euler",
        name="cells",
    )
    follower = b2.NeuronGroup(3, "du/dt = (wave(t) - u)/(3*ms) : 1", method="rk4", name="follower")
    cells.other = b2.linked_var(follower, "u", index=np.arange(9) % 3)
    cells.run_regularly("lift += 0.01; v += lift/10", dt=5 * ms, when="end", name="lift")
    gaps = b2.Synapses(cells, cells, "gap_post = 0.1*(v_pre - v_post) : 1 (summed)", name="gaps")
    twice = b2.Synapses(source, cells, on_pre="v += 0.1", name="twice")
    twice.connect(n=2)
    network = b2.Network(source, cells, follower, connect(gaps, rng, 0.6), twice)
    network.run(100 * ms, namespace={"table": table, "wave": wave})
    return cells.v, cells.n, cells.lift, follower.u


def functions(rng):
    terms = [f"{f}(x)" for f in ("exp", "log", "sqrt", "tanh", "arcsin", "exprel", "log1p", "cos")]
    terms += ["abs(x - 0.5)", "sign(x - 0.5)", "floor(9*x)", "x**2.5", "x**3", "int(9*x) % 4"]
    terms += ["(i - 9) // 4", "i / 4", "int(x > 0.5 and not i > 20 or i == 3)", "2 - x*x", "-i"]
    names = [f"y{k}" for k in range(len(terms))]
    cells = b2.NeuronGroup(37, "\n".join(f"{n} : 1" for n in ["x", *names]), name="cells")
    cells.x = rng.uniform(0.1, 0.9, 37)
    cells.run_regularly("\n".join(f"{n} = {t}" for n, t in zip(names, terms, strict=True)))
    b2.Network(cells).run(0.1 * ms, namespace={})
    return [getattr(cells, name) for name in names]


def branching(rng):
    """Restoring brings back time, state and the spikes that were under way."""
    source = drive(rng, 30)
    cells = b2.NeuronGroup(30, "dv/dt = -v/(10*ms) : 1", threshold="v > 1", reset="v = 0")
    synapses = connect(b2.Synapses(source, cells, on_pre="v += 0.2", delay=3 * ms), rng, 0.5)
    spikes = b2.SpikeMonitor(cells)
    network = b2.Network(source, cells, synapses, spikes)
    network.run(50 * ms)
    network.store()
    network.run(33 * ms)
    network.restore()
    network.run(50 * ms)
    return spikes.i, spikes.t, cells.v


def scheduled(rng):
    """Custom events, clock-driven synapses, a slow group, and a monitor before the threshold."""
    cells = b2.NeuronGroup(
        70,
        "dv/dt = (drive - v)/(8*ms) : 1\ndrive : 1\nhigh : integer\nn : 1",
        threshold="v > 1",
        reset="v = 0; n += 1",
        events={"near": "v > 0.9"},
        method="euler",
    )
    cells.run_on_event("near", "high += 1")
    cells.drive = rng.uniform(1.1, 2, 70)
    slow = b2.NeuronGroup(20, "u : 1", threshold="u > 1", reset="u -= 1", dt=0.5 * ms)
    slow.run_regularly("u += 0.01")
    forward = b2.Synapses(
        cells,
        slow,
        "dx/dt = -x/(5*ms) : 1 (clock-driven)",
        on_pre="x += 1; u += 0.01*x",
        name="forward",
    )
    back = b2.Synapses(slow, cells[20:], on_pre="v -= 0.01*u_pre", name="back")
    cells[30:50].run_regularly("drive *= 1.001", dt=1 * ms)
    near, early = (
        b2.EventMonitor(cells, "near"),
        b2.StateMonitor(cells, "v", [3], when="before_thresholds"),
    )
    synapses = connect(forward, rng, 0.6), connect(back, rng, 0.6)
    b2.Network(cells, slow, *synapses, near, early).run(100 * ms)
    return cells.high, cells.n, cells.drive, slow.u, forward.x, near.i, early.v


def script(rng):
    """As most people write it: with the magic network, and names from the enclosing scope."""
    b2.start_scope()
    tau, jump = 10 * ms, 0.05  # noqa: F841
    cells = b2.NeuronGroup(
        50, "dv/dt = (1.5 - v)/tau : 1", threshold="v > 1", reset="v = 0", method="exact"
    )
    cells.v = rng.random(50)
    synapses = b2.Synapses(cells, cells, on_pre="v += jump*int(v < 0.5)")
    synapses.connect("abs(i - j) < 9 and i != j")
    spikes = b2.SpikeMonitor(cells)
    b2.run(50 * ms)
    tau = 5 * ms  # noqa: F841
    b2.run(50 * ms, report="text")
    return spikes.i, spikes.t, cells.v


@pytest.mark.parametrize(
    "build", [recurrent, stdp, indirect, functions, branching, scheduled, script]
)
def test_agrees_with_brian(build):
    assert all(np.any(values) for values in assert_agrees(build))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_random_numbers_have_the_right_statistics_and_follow_the_seed(dtype):
    b2.prefs.core.default_float_dtype = dtype

    def noisy(seed):
        b2.seed(seed)
        source = b2.PoissonGroup(500, 40 * Hz, name="source")
        model = "dv/dt = -v/(5*ms) + sqrt(2/(5*ms))*xi : 1"
        cells = b2.NeuronGroup(2000, model, method="euler", name="cells")
        spikes = b2.SpikeMonitor(source, name="spikes")
        b2.Network(source, cells, spikes).run(1000 * ms)
        return np.array(spikes.count), np.array(cells.v)

    (count, v), again, other = (on("fused", lambda _, s=s: noisy(s)) for s in (1, 1, 2))
    assert count.mean() == pytest.approx(40, abs=1)
    assert count.var() == pytest.approx(40, rel=0.2)
    assert (v.mean(), v.std()) == pytest.approx((0, 1), abs=0.08)
    assert np.array_equal(v, again[1])
    assert not np.array_equal(count, other[0])


def test_a_full_spike_buffer_loses_nothing():
    b2.set_device("fused")
    cells = b2.NeuronGroup(100, "", threshold="True", dt=0.1 * ms)
    spikes = b2.SpikeMonitor(cells)
    b2.Network(cells, spikes).run(2500 * ms)
    assert np.array_equal(spikes.i[:], np.tile(np.arange(100), 25_000))


def test_ticks_stay_exact_past_two_to_the_31_steps():
    b2.set_device("fused")
    cells = b2.NeuronGroup(1, "n : integer", dt=0.5 * ms)
    cells.run_regularly("n += 1")
    seen = b2.StateMonitor(cells, "n", True, dt=500 * ms, order=-1)
    network = b2.Network(cells, seen)
    network.t_ = 2_147_483_000 * 0.0005
    network.run(2000 * ms)
    assert seen.n[0].tolist() == [0, 1000, 2000, 3000]


def test_decayed_values_do_not_linger_as_denormals():
    b2.set_device("fused")
    b2.prefs.core.default_float_dtype = np.float32
    cells = b2.NeuronGroup(4, "dg/dt = -g/(5*ms) : 1", method="euler", dt=0.5 * ms)
    cells.g = 1
    b2.Network(cells).run(1000 * ms)
    assert not cells.g[:].any()


def negative_delays(cells):
    synapses = b2.Synapses(cells, cells, on_pre="v += 1")
    synapses.connect()
    synapses.delay = "-i*ms"
    return synapses


@pytest.mark.parametrize(
    ("add", "named"),
    [
        (lambda cells: b2.NetworkOperation(lambda: None), "NetworkOperation"),
        (lambda cells: cells.run_regularly("v = poisson(2)"), "function 'poisson'"),
        (lambda cells: cells.run_regularly("v = 0", dt=0.25 * ms), "no whole multiple"),
        (negative_delays, "negative delays"),
    ],
)
def test_refuses_by_name(add, named):
    b2.set_device("fused")
    cells = b2.NeuronGroup(3, "v : 1", threshold="v > 1", dt=0.1 * ms)
    with pytest.raises(UnsupportedFeatureError, match=named):
        b2.Network(cells, add(cells)).run(1 * ms)


def test_brian_internals_still_give_what_we_read():
    b2.set_device("fused")
    cells = b2.NeuronGroup(2, "v : 1\ng : 1", threshold="v > 1", name="cells")
    synapses = b2.Synapses(cells, cells, "w : 1", on_pre="g += w*v_pre", name="links")
    synapses.connect()
    network = b2.Network(cells, synapses)
    network.run(0 * ms)
    pathway = operations(network.sorted_objects)[-1]
    (statement,) = pathway.statements
    assert (pathway.kind, statement.target, statement.increments) == ("synapses", "g", True)
    assert ast.unparse(statement.value) == "g + w * v_pre"
    assert [pathway.place(name) for name in ("g", "w", "v_pre")] == ["post", "own", "pre"]
    assert pathway.only_adds == {cells.variables["g"]}
