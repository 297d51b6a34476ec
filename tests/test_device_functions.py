"""The device's own exp, log and random numbers, against the bounds in docs/device.md."""

import functools

import brian2 as b2
import mpmath
import numpy as np
import pytest
from brian2 import Hz, ms
from device_helpers import clean_brian  # noqa: F401
from scipy import stats

from hmpipe.device.cache import compiled
from hmpipe.device.source import HEADER

ULPS = {"exp": 1.5, "expm1": 2.5, "log": 1.5, "log1p": 2, "tanh": 3.5}
GAUSSIAN_ULPS = 5
COUNT = 2048
both_precisions = pytest.mark.parametrize("dtype", ["float32", "float64"])


@functools.cache
def _loop(dtype):
    """Row 0 and 1 of the arena are arguments. Each function fills two rows: by lanes, and singly."""
    lines = [f"a = view(arena, 0, {dtype})", f"for n in range(0, {COUNT}, 16):"]
    calls = [f"{name}({{0}})" for name in ULPS] + ["gaussian({0}, {1})"]
    for k, call in enumerate(calls, 1):
        lanes = call.format("load(a, n)", f"load(a, {COUNT} + n)")
        lines.append(f"    store(a, {2 * k * COUNT} + n, {lanes})")
    lines.append(f"for n in range({COUNT}):")
    for k, call in enumerate(calls, 1):
        lines.append(f"    a[{(2 * k + 1) * COUNT} + n] = {call.format('a[n]', f'a[{COUNT} + n]')}")
    return compiled(HEADER + "".join(f"    {line}\n" for line in [*lines, "return 0"]))


def computed(name, dtype, x, y=0):
    rows = np.zeros((2 * len(ULPS) + 4, COUNT), dtype)
    rows[0, : len(x)], rows[1, : len(x)] = x, y
    _loop(dtype)(rows.reshape(-1).view(np.uint8), 0, 0)
    row = 2 + 2 * [*ULPS, "gaussian"].index(name)
    np.testing.assert_array_equal(rows[row], rows[row + 1], "Lanes and single values differ.")
    return rows[row, : len(x)]


def worst_ulps(found, exact):
    with mpmath.workdps(40):
        return max(
            abs(float(ours) - true) / float(np.spacing(abs(found.dtype.type(true))))
            for ours, true in zip(found, exact(), strict=True)
        )


def arguments(name, dtype):
    """The whole range, and closely the places where a result is hardest to get."""
    rng, kind, n = np.random.default_rng(0), np.finfo(dtype), COUNT // 5
    lowest, highest = np.log([float(kind.smallest_subnormal), float(kind.max)]) - [0, 1e-4]
    any_size, signs = np.exp(rng.uniform(lowest, highest, n)), rng.choice([-1, 1], n)
    small = signs * np.exp(rng.uniform(-40, 0, n))
    ends = [kind.smallest_subnormal, kind.tiny, kind.max]
    if name == "log":
        parts = [any_size, 1 + small / 2, rng.uniform(0.5, 2, 2 * n), ends]
    elif name == "log1p":
        parts = [any_size, small, rng.uniform(-1, 2, 2 * n), ends, [-1 + kind.epsneg]]
    else:
        edges = [rng.uniform(lowest - 1, lowest + 40, n), rng.uniform(highest - 1, highest, n)]
        parts = [rng.uniform(lowest, highest, n), small, rng.uniform(-2, 2, n), *edges, ends[:2]]
    return np.concatenate(parts).astype(dtype)


@both_precisions
@pytest.mark.parametrize("name", ULPS)
def test_is_within_its_bound_over_its_whole_range(name, dtype):
    x = arguments(name, dtype)
    exact = functools.partial(map, getattr(mpmath, name), x.tolist())
    assert worst_ulps(computed(name, dtype, x), exact) <= ULPS[name]


@both_precisions
@pytest.mark.parametrize("name", ULPS)
def test_overflows_and_fails_as_numpy_does(name, dtype):
    largest = np.finfo(dtype).max
    x = [0, -0.0, np.inf, -np.inf, np.nan, -largest, -1e4]
    x += [-1, -2] if name.startswith("log") else [largest, 1e4, np.log(largest) + 0.001]
    x = np.array(x, dtype)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(computed(name, dtype, x), getattr(np, name)(x))


@pytest.mark.parametrize(("dtype", "bits", "reach"), [("float32", 24, 5.76), ("float64", 48, 8.15)])
def test_a_normal_deviate_is_within_its_bound_out_to_its_tails(dtype, bits, reach):
    u, v = np.random.default_rng(0).integers(2**bits, size=(2, 1000)) / 2**bits
    last = 1 - 2.0**-bits
    u[:5], v[:5] = [last, last, 0, 2.0**-bits, 0.5], [0, last, 0.3, 0.3, 0.5]
    found = computed("gaussian", dtype, u, v)

    def exact():
        for a, b in zip(u, v, strict=True):
            yield mpmath.sqrt(-2 * mpmath.log(1 - a)) * mpmath.sinpi(b - 0.5)

    assert worst_ulps(found, exact) <= GAUSSIAN_ULPS
    assert found[:2] == pytest.approx([-reach, reach], abs=0.01)


@both_precisions
def test_random_functions_have_their_distributions(dtype):
    b2.prefs.core.default_float_dtype = np.dtype(dtype).type
    b2.set_device("fused")
    b2.seed(1)
    size = 100_000
    cells = b2.NeuronGroup(size, "\n".join(f"{x} : 1" for x in "uxyabcdz"), name="cells")
    exact = b2.BinomialFunction(5000, 0.3, approximate=False, name="exact")
    cells.run_regularly("u = rand(); x = randn(); y = randn(); c = exact()", name="draw")
    inputs = [
        b2.PoissonInput(cells[5:-3], "a", 1000, 20 * Hz, 1),
        b2.PoissonInput(cells, "b", 10, 9500 * Hz, "int(i >= 0)"),
        b2.PoissonInput(cells, "d", 10_000, 100 * Hz, 1),
        b2.PoissonInput(cells, "z", 10, 0 * Hz, 1),
    ]
    b2.Network(cells, *inputs).run(0.1 * ms, namespace={"exact": exact})
    approximated = stats.norm(100, np.sqrt(99))
    for values, law in [(cells.u, stats.uniform), (cells.x, stats.norm), (cells.d, approximated)]:
        assert stats.kstest(values[:], law.cdf).pvalue > 1e-3
    assert abs(np.corrcoef(cells.x[:] ** 2, cells.y[:] ** 2)[0, 1]) < 0.015
    for values, n, p in [
        (cells.a[5:-3], 1000, 0.002),
        (cells.b[:], 10, 0.95),
        (cells.c[:], 5000, 0.3),
    ]:
        below = np.bincount(values.astype(int), minlength=n + 1).cumsum() / len(values)
        assert np.abs(below - stats.binom.cdf(np.arange(n + 1), n, p)).max() < 2 / np.sqrt(size)
    assert not np.any([*cells.a[:5], *cells.a[-3:], *cells.z[:]])


def _poisson_spikes(with_monitor):
    b2.set_device("fused")
    b2.seed(3)
    rates = [[0, 20, 3000, 10_000, np.inf, -5, np.nan], [500, 20, 0, 10_000, 0, 0, 0]]
    table = b2.TimedArray(np.repeat(rates, 30, axis=1), dt=250 * ms, name="table")
    cells = b2.NeuronGroup(210, "rate : Hz", threshold="rand() < rate*dt", reset="", name="cells")
    cells.run_regularly("rate = table(t, i)*Hz", dt=250 * ms, name="switch")
    spikes = b2.SpikeMonitor(cells, name="spikes")
    network = b2.Network(cells, spikes)
    if with_monitor:
        network.add(b2.StateMonitor(cells, "rate", 0, dt=7 * ms, name="seen"))
    program = b2.get_device().prepare(network, {"table": table})
    program.run(0.5)
    assert "draw_spikes" in program.source
    return spikes.i[:], np.round(spikes.t_[:] * 1e4).astype(int)


def test_spikes_drawn_ahead_follow_their_rates_whatever_is_recorded():
    neurons, steps = _poisson_spikes(with_monitor=False)
    counts = np.histogram2d(steps, neurons, [[0, 2500, 5000], np.arange(0, 211, 30)])[0]
    chance = np.array([[0, 0.002, 0.3, 1, 1, 0, 0], [0.05, 0.002, 0, 1, 0, 0, 0]])
    assert (np.abs(counts - 75_000 * chance) <= 4 * np.sqrt(75_000 * chance * (1 - chance))).all()
    waits = np.concatenate([np.diff(steps[neurons == k]) for k in range(60, 90)])
    assert np.bincount(waits)[1:5] / len(waits) == pytest.approx(
        0.3 * 0.7 ** np.arange(4), abs=0.01
    )
    np.testing.assert_array_equal(_poisson_spikes(with_monitor=True), (neurons, steps))
