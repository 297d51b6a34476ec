"""Corners of Brian2 in which a generated loop can go wrong in silence."""

import multiprocessing

import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, ms, second
from device_helpers import assert_agrees, clean_brian, connect  # noqa: F401

from hmpipe.device import UnsupportedFeatureError


def arrays_of_a_synapse(rng):
    """A delay that is read, weights that a group holds, and counts of synapses."""
    source = b2.NeuronGroup(64, "", threshold="i % 3 == t_in_timesteps % 3", reset="")
    cells = b2.NeuronGroup(20, "u : 1\nv : 1\nx : 1\ny : 1")
    timed = b2.Synapses(source, cells, on_pre={"fast": "u_post += delay/ms"})
    connect(timed, rng, 0.7).fast.delay = 0.2 * ms
    linked = b2.Synapses(source, cells, "w : 1 (linked)", on_pre="v_post += w; w *= 0.9")
    held = b2.NeuronGroup(len(connect(linked, rng, 0.7)), "w : 1")
    held.w = rng.random(len(held))
    held.run_regularly("w += 0.01")
    linked.w = b2.linked_var(held, "w")
    counted = b2.Synapses(source, cells, on_pre="x_post += N_outgoing/N_incoming + i - j")
    watched = b2.Synapses(source, cells, "w : 1", on_pre="w += 1; y_post += w")
    connect(counted, rng, 0.7), connect(watched, rng, 0.7)
    seen = b2.StateMonitor(watched, "w", [3, 400])
    b2.Network(source, cells, timed, linked, held, counted, watched, seen).run(3 * ms)
    return cells.u, cells.v, cells.x, cells.y, held.w, seen.w


def late_in_float32(rng):
    """Neither the time nor a large integer fits float32."""
    b2.prefs.core.default_float_dtype = np.float32
    cells = b2.NeuronGroup(
        3,
        "period : second\nonset : second\nfirst : integer\nsince : second\nafter : second",
        threshold="(t + dt/2) % period < dt",
        reset="since = t - onset; after = t - first*dt",
    )
    cells.period, cells.onset, cells.first = (
        [2**-6, 2**-7, 2**-8] * second,
        5000 * second,
        50_000_001,
    )
    spikes = b2.SpikeMonitor(cells)
    network = b2.Network(cells, spikes)
    network.t_ = 5000.0
    network.run(100 * ms)
    return spikes.i, spikes.t, cells.since, cells.after


def paused_pathway(rng):
    """Spikes wait while their pathway is inactive, and arrive once."""
    source = b2.SpikeGeneratorGroup(2, [0, 1, 0], [0.5, 0.7, 2.5] * ms)
    cells = b2.NeuronGroup(2, "at : second\nn : 1")
    even = b2.Synapses(source, cells, on_pre="at = t; n += 1", delay=2 * ms, name="even")
    uneven = b2.Synapses(source, cells, on_pre="at += t; n += 10", name="uneven")
    even.connect(j="i")
    uneven.connect()
    uneven.delay = [0, 0.4, 1.5, 3] * ms
    seen = b2.StateMonitor(cells, ["at", "n"], True)
    network = b2.Network(source, cells, even, uneven, seen)
    for duration, active in [(1, True), (1.3, False), (1.6, True), (1, False), (5, True)]:
        even.active = uneven.active = active
        network.run(duration * ms)
    return seen.at, seen.n


def generated_out_of_order(rng):
    """Spikes within one step keep the order of their times, also through a delay."""
    source = b2.SpikeGeneratorGroup(70, [69, 3, 0, 5, 4], [0.01, 0.03, 0.05, 0.32, 0.34] * ms)
    cells = b2.NeuronGroup(1, "now : 1\nlater : 1")
    now = b2.Synapses(source, cells, on_pre="now = i")
    later = b2.Synapses(source, cells, on_pre="later = i", delay=0.2 * ms)
    now.connect()
    later.connect()
    spikes, rate = b2.SpikeMonitor(source), b2.PopulationRateMonitor(source)
    seen = b2.StateMonitor(cells, ["now", "later"], True)
    network = b2.Network(source, cells, now, later, spikes, rate, seen)
    network.run(0.4 * ms)
    latest = source.spikes.copy()
    network.run(0.4 * ms)
    return seen.now, seen.later, spikes.i, rate.rate, latest


def one_more_sample(rng):
    cells = b2.NeuronGroup(2, "dv/dt = (1 - v)/ms : 1", method="euler")
    seen = b2.StateMonitor(cells, "v", True)
    network = b2.Network(cells, seen)
    for _ in range(2):
        network.run(0.2 * ms)
        seen.record_single_timestep()
    return seen.t, seen.v


def clocks_of_one_name(rng):
    cells = b2.NeuronGroup(2, "u : second\nv : second")
    cells.run_regularly("u += t", clock=b2.Clock(0.2 * ms, name="mine"))
    cells.run_regularly("v += t", clock=b2.Clock(0.3 * ms, name="mine"))
    network = b2.Network(cells)
    network.t_ = 0.7e-3  # between the ticks of both
    network.run(2 * ms)
    return cells.u, cells.v


@pytest.mark.parametrize(
    "build",
    [
        arrays_of_a_synapse,
        late_in_float32,
        paused_pathway,
        generated_out_of_order,
        one_more_sample,
        clocks_of_one_name,
    ],
)
def test_agrees_with_brian(build):
    assert all(np.any(values) for values in assert_agrees(build))


def test_calls_at_any_time_take_the_steps_asked_for_and_keep_spikes_under_way():
    b2.set_device("fused")
    cells = b2.NeuronGroup(1, "n : integer\nheard : 1", threshold="n % 7 == 1", reset="")
    cells.run_regularly("n += 1")
    echo = b2.Synapses(cells, cells, on_pre="heard += n % 7", delay=0.4 * ms)
    echo.connect()
    network = b2.Network(cells, echo)
    program = b2.get_device().prepare(network, {})
    for start_s in (1e8, 0.0123, 99_999_999.9997):
        network.t_ = start_s
        for _ in range(700):
            program.run(0.0003)
        assert network.t_ == pytest.approx(start_s + 0.21, abs=1e-7, rel=0)
    assert (cells.n[0], cells.heard[0]) == (6300, 900 * 5)


def _trial(seed):
    np.random.seed(seed)
    cells = b2.PoissonGroup(50, 400 * Hz, name="cells")
    spikes = b2.SpikeMonitor(cells, name="spikes")
    b2.Network(cells, spikes).run(10 * ms)
    return spikes.i[:].tolist()


def test_numpys_seed_decides_the_noise_also_in_forked_trials():
    b2.set_device("fused")
    here = _trial(1)
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        first, second = pool.map(_trial, [0, 1], chunksize=1)
    assert first != second == here


def test_restore_can_bring_back_the_noise():
    b2.set_device("fused")
    cells = b2.NeuronGroup(3, "v : 1")
    cells.run_regularly("v += rand()")
    network = b2.Network(cells)
    network.store()
    found = []
    for again in (False, False, True):
        network.restore(restore_random_state=again)
        network.run(1 * ms)
        found.append(cells.v[:].tolist())
    assert found[1] != found[0] == found[2]


def _halve_dt(synapses):
    b2.defaultclock.dt, synapses.delay = 0.05 * ms, 1 * ms  # as many steps as before


@pytest.mark.parametrize(
    "change", [_halve_dt, lambda s: s.connect(i=0, j=1), lambda s: setattr(s, "delay", 1 * ms)]
)
def test_refuses_to_reroute_spikes_under_way(change):
    b2.set_device("fused")
    source, cells = (
        b2.SpikeGeneratorGroup(1, [0], [0] * ms, name="s"),
        b2.NeuronGroup(2, "v : 1", name="c"),
    )
    synapses = b2.Synapses(source, cells, on_pre="v += 1", delay=2 * ms, name="y")
    synapses.connect(i=0, j=0)
    network = b2.Network(source, cells, synapses)
    network.run(1 * ms)
    change(synapses)
    with pytest.raises(UnsupportedFeatureError, match="while spikes are under way"):
        network.run(1 * ms)


def _writes_shared_on_spike():
    cells = b2.NeuronGroup(3, "total : 1 (shared)", threshold="True", reset="")
    synapses = b2.Synapses(cells, cells, on_pre="total_post += 1")
    synapses.connect()
    return cells, synapses


@pytest.mark.parametrize(
    ("build", "named"),
    [
        (lambda: [b2.NeuronGroup(1, "dv/dt = -v/ms : 1", method="gsl")], "method 'gsl'"),
        (lambda: [b2.NeuronGroup(1, "dv/dt = -v/ms : 1", method="gsl_rk4")], "method 'gsl_rk4'"),
        (
            lambda: [b2.NeuronGroup(3, "n : 1 (shared)", threshold="True", reset="n += 1")],
            "shared variable 'n'",
        ),
        (_writes_shared_on_spike, "shared variable 'total'"),
    ],
)
def test_refuses_by_name(build, named):
    b2.set_device("fused")
    with pytest.raises(UnsupportedFeatureError, match=named):
        b2.Network(*build()).run(1 * ms)


def test_a_link_that_points_outside_is_an_error():
    b2.set_device("fused")
    held, cells = (
        b2.NeuronGroup(2, "u : 1"),
        b2.NeuronGroup(3, "u : 1 (linked)\nv : 1\nk : integer"),
    )
    cells.u = b2.linked_var(held, "u", index="k")
    cells.run_regularly("v += u")
    cells.k = [0, 1, 2]
    with pytest.raises(IndexError, match="outside 'u'"):
        b2.Network(held, cells).run(1 * ms)
