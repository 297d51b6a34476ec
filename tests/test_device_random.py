"""Small random networks, on the fused device and on Brian2's NumPy runtime.

Nothing in them depends on the order of synapses, which Brian2 leaves open.
"""

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms
from device_helpers import assert_agrees, clean_brian  # noqa: F401

CURRENTS = [
    "0",
    "0.2*exp(v - 1)",
    "0.1*tanh(3*v)",
    "0.1*log(1 + v**2)",
    "0.3*sin(t/ms)",
    "0.2*int(v > 0.5)",
    "0.1*exprel(-abs(v))",
    "gap",
]
RESETS = ["v = 0", "v -= 1; a += 0.1", "v = 0.1*a; n += 1", "a += 0.05*v; v = 0; n += 1; g *= 0.5"]
REFRACTORY = [False, False, 0.7 * ms, "pause", "v > 0.2"]
PATHWAYS = [
    {"on_pre": "g_post += 0.05"},
    {"on_pre": "g_post += w*gain_post*gate_post"},
    {"on_pre": "g_post += 0.1*gain_post*(1 - gate_post)"},
    {"on_pre": "v_post -= w"},
    {"on_pre": "v_post -= 0.02/(1 + gain_post); a_post += 0.001"},
    {"on_pre": "g_post += w*gain_pre; w *= 0.95"},
    {
        "on_pre": "g_post += w; w = clip(w - 0.1*gate_post*a_post, 0, 0.1)",
        "on_post": "w = clip(w + 0.02*gate_post*gain_pre, 0, 0.1)",
    },
    {
        "model": "dx/dt = -x/(3*ms) : 1 (event-driven)",
        "on_pre": "x += 0.01; g_post += w",
        "on_post": "w = clip(w + x, 0, 0.2)",
    },
    {"model": "dx/dt = -x/(2*ms) : 1 (clock-driven)", "on_pre": "x += w; g_post += x"},
]


def pick(rng, options):
    return options[rng.integers(len(options))]


def neurons(rng, name):
    size, current = pick(rng, [1, 5, 16, 33, 64, 70, 150]), pick(rng, CURRENTS)
    refractory = pick(rng, REFRACTORY)
    clamp = "(unless refractory)" if refractory and refractory != "v > 0.2" else ""
    methods = ["euler", "rk2", "exact"] if current == "0" else ["euler", "rk2"]
    cells = b2.NeuronGroup(
        size,
        f"""dv/dt = (drive - v + g - a + {current})/(4*ms) : 1 {clamp}
            dg/dt = -g/(2*ms) : 1
            da/dt = -a/(9*ms) : 1
            drive : 1
            gain : 1
            gate : 1
            gap : 1
            pause : second
            n : integer""",
        threshold="v > 1",
        reset=pick(rng, RESETS),
        refractory=refractory,
        method=pick(rng, methods),
        dt=pick(rng, [0.1, 0.1, 0.1, 0.2]) * ms,
        name=name,
    )
    cells.v, cells.drive, cells.gain = rng.random(size), rng.uniform(1.5, 3, size), rng.random(size)
    cells.pause, cells.gate = rng.uniform(0, 2, size) * ms, np.arange(size) // 16 % 2
    if rng.random() < 0.6:
        when = pick(rng, ["start", "start", "end"])
        cells.run_regularly("gate = 1 - gate", dt=2 * ms, when=when, name=f"{name}_switch")
    return cells


def part(rng, group):
    if rng.random() < 0.6:
        return group
    start = int(rng.integers(len(group)))
    return group[start : int(rng.integers(start, len(group))) + 1]


def synapses(rng, source, target, name, pathway):
    options = pathway | {"model": "w : 1\n" + pathway.get("model", "")}
    made = b2.Synapses(source, target, **options, method="euler", name=name)
    chosen = rng.random((len(source), len(target))) < pick(rng, [0.03, 0.3, 0.9])
    chosen[0, 0] = True
    pairs = np.argwhere(chosen)
    if rng.random() < 0.2:
        pairs = np.concatenate([pairs, pairs[::3]])
    if rng.random() < 0.4:
        pairs = rng.permutation(pairs)
    made.connect(i=pairs[:, 0], j=pairs[:, 1])
    made.w = rng.uniform(0, 0.1, len(pairs))
    for path in made._pathways:
        path.delay = pick(rng, [0, 0, 0, 0.6, 0.2 * rng.integers(0, 9, len(pairs))]) * ms
    return made


def network(rng):
    groups = [neurons(rng, f"group{k}") for k in range(rng.integers(1, 3))]
    steps, fired = np.nonzero(rng.random((100, 40)) < 0.03)
    times = (steps + rng.uniform(0, 0.9, len(steps))) * 0.1 * ms
    drive = b2.SpikeGeneratorGroup(40, fired, times, period=10 * ms, name="drive")
    links = [synapses(rng, drive, pick(rng, groups), "input", PATHWAYS[0])]
    for k in range(rng.integers(1, 4)):
        ends = [part(rng, pick(rng, groups)) for _ in range(2)]
        links.append(synapses(rng, *ends, f"links{k}", pick(rng, PATHWAYS)))
    if rng.random() < 0.3:
        summed = {"model": "gap_post = 0.1*w*(v_pre - v_post) : 1 (summed)"}
        links.append(synapses(rng, groups[-1], groups[0], "gaps", summed))
    spikes = [
        b2.SpikeMonitor(part(rng, g), pick(rng, [None, "v"]), name=f"{g.name}_spikes")
        for g in groups
    ]
    when = pick(rng, ["start", "before_resets", "end"])
    state = b2.StateMonitor(
        groups[0], ["v", "a"], [0], dt=pick(rng, [0.1, 1]) * ms, when=when, name="state"
    )
    net = b2.Network(*groups, drive, *links, *spikes, state)
    net.run(rng.integers(1, 60) * 0.2 * ms, namespace={})
    net.run(15 * ms, namespace={})
    found = (
        [m.t for m in spikes] + [m.i for m in spikes] + [s.w for s in links] + [state.v, state.a]
    )
    return found + [g.state(name) for g in groups for name in ("v", "g", "a", "n")]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 10))]
)
def test_a_random_network_agrees_with_brian(seed):
    first_spike_times, *_ = assert_agrees(network, seed, rtol=1e-7, atol=1e-11)
    assert len(first_spike_times)
