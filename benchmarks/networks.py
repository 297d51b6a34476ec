"""Well-known networks from their published parameters, in plain Brian2 and not tuned for any device.

Each function returns the objects of a network, with the neurons whose rate is reported first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import brian2 as b2
from brian2 import Hz, ms, mV, nS, pA, pF


@dataclass(frozen=True)
class Standard:
    name: str
    build: Callable[[], list[Any]]
    duration_s: float


def _excite_and_inhibit(cells: Any, excite: str, inhibit: str, p: float) -> list[Any]:
    """Random synapses from the first 80% of the neurons, and from the rest."""
    border = len(cells) * 4 // 5
    made = [
        b2.Synapses(cells[:border], cells, on_pre=excite, name="excite"),
        b2.Synapses(cells[border:], cells, on_pre=inhibit, name="inhibit"),
    ]
    for synapses in made:
        synapses.connect(p=p)
    return made


def cuba() -> list[Any]:
    """Benchmark 2 of Brette et al. (2007), J Comput Neurosci 23:349."""
    cells = b2.NeuronGroup(
        4000,
        """dv/dt = (rest - v + excitation + inhibition)/tau_m : volt (unless refractory)
           dexcitation/dt = -excitation/tau_e : volt
           dinhibition/dt = -inhibition/tau_i : volt""",
        threshold="v > -50*mV",
        reset="v = -60*mV",
        refractory=5 * ms,
        method="exact",
        namespace={"rest": -49 * mV, "tau_m": 20 * ms, "tau_e": 5 * ms, "tau_i": 10 * ms},
        name="cells",
    )
    cells.v = "(-60 + 10*rand())*mV"
    return [cells, *_excite_and_inhibit(cells, "excitation += 1.62*mV", "inhibition -= 9*mV", 0.02)]


def hodgkin_huxley() -> list[Any]:
    """Benchmark 3 of Brette et al. (2007), with the channels of Traub and Miles."""
    cells = b2.NeuronGroup(
        4000,
        """dv/dt = (leak + sodium + potassium - g_e*v + g_i*(-80*mV - v))/(200*pF) : volt
           leak = 10*nS*(-60*mV - v) : amp
           sodium = 20*uS*m**3*h*(50*mV - v) : amp
           potassium = 6*uS*n**4*(-90*mV - v) : amp
           u = v/mV + 63 : 1
           dm/dt = (1.28/exprel((13 - u)/4)*(1 - m) - 1.4/exprel((u - 40)/5)*m)/ms : 1
           dh/dt = (0.128*exp((17 - u)/18)*(1 - h) - 4/(1 + exp((40 - u)/5))*h)/ms : 1
           dn/dt = (0.16/exprel((15 - u)/5)*(1 - n) - 0.5*exp((10 - u)/40)*n)/ms : 1
           dg_e/dt = -g_e/(5*ms) : siemens
           dg_i/dt = -g_i/(10*ms) : siemens""",
        threshold="v > -20*mV",
        refractory=3 * ms,
        method="exponential_euler",
        name="cells",
    )
    cells.v = "(-65 + 5*randn())*mV"
    cells.g_e, cells.g_i = "(40 + 15*randn())*nS", "(200 + 120*randn())*nS"
    return [cells, *_excite_and_inhibit(cells, "g_e += 6*nS", "g_i += 67*nS", 0.02)]


def brunel_hakim() -> list[Any]:
    """The fast oscillation of Brunel and Hakim (1999), Neural Comput 11:1621."""
    cells = b2.NeuronGroup(
        5000,
        "dv/dt = (25*mV - v)/tau + mV*xi/sqrt(tau) : volt (unless refractory)",
        threshold="v > 20*mV",
        reset="v = 10*mV",
        refractory=2 * ms,
        method="euler",
        namespace={"tau": 20 * ms},
        name="cells",
    )
    cells.v = 10 * mV
    inhibit = b2.Synapses(cells, cells, on_pre="v -= 0.1*mV", delay=2 * ms, name="inhibit")
    inhibit.connect(p=0.2)
    return [cells, inhibit]


def song_abbott() -> list[Any]:
    """Competition by STDP, after Song, Miller and Abbott (2000), Nat Neurosci 3:919."""
    inputs = b2.PoissonGroup(1000, 15 * Hz, name="inputs")
    cell = b2.NeuronGroup(
        1,
        """dv/dt = (-74*mV - v - g*v)/(20*ms) : volt
           dg/dt = -g/(5*ms) : 1""",
        threshold="v > -54*mV",
        reset="v = -60*mV",
        method="euler",
        name="cells",
    )
    plastic = b2.Synapses(
        inputs,
        cell,
        """w : 1
           dearlier/dt = -earlier/(20*ms) : 1 (event-driven)
           dlater/dt = -later/(20*ms) : 1 (event-driven)""",
        on_pre="g += w; earlier += step*w_max; w = clip(w + later, 0, w_max)",
        on_post="later -= 1.05*step*w_max; w = clip(w + earlier, 0, w_max)",
        namespace={"step": 0.005, "w_max": 0.015},
        name="plastic",
    )
    plastic.connect()
    plastic.w = "w_max*rand()"
    return [cell, inputs, plastic]


def vogels() -> list[Any]:
    """Inhibitory STDP, after Vogels et al. (2011), Science 334:1569, with 2,000 neurons."""
    cells = b2.NeuronGroup(
        2000,
        """dv/dt = (g_l*(-60*mV - v) - g_e*v + g_i*(-80*mV - v) + bias)/c : volt (unless refractory)
           dg_e/dt = -g_e/(5*ms) : siemens
           dg_i/dt = -g_i/(10*ms) : siemens""",
        threshold="v > -50*mV",
        reset="v = -60*mV",
        refractory=5 * ms,
        method="euler",
        namespace={"g_l": 10 * nS, "bias": 200 * pA, "c": 200 * pF},
        name="cells",
    )
    cells.v = "(-60 + 10*rand())*mV"
    excite = b2.Synapses(cells[:1600], cells, on_pre="g_e += 0.3*nS", name="excite")
    inhibit = b2.Synapses(cells[1600:], cells[1600:], on_pre="g_i += 3*nS", name="inhibit")
    plastic = b2.Synapses(
        cells[1600:],
        cells[:1600],
        """w : 1
           dx/dt = -x/(20*ms) : 1 (event-driven)
           dy/dt = -y/(20*ms) : 1 (event-driven)""",
        on_pre="x += 1; w = clip(w + eta*(y - alpha), 0, 100); g_i += w*nS",
        on_post="y += 1; w = clip(w + eta*x, 0, 100)",
        namespace={"eta": 0.01, "alpha": 0.12},
        name="plastic",
    )
    for synapses in (excite, inhibit, plastic):
        synapses.connect(p=0.1)
    return [cells, excite, inhibit, plastic]


def brunel() -> list[Any]:
    """Model A of Brunel (2000), J Comput Neurosci 8:183, with fewer inputs and with varied delays."""
    cells = b2.NeuronGroup(
        5000,
        "dv/dt = -v/(20*ms) : volt (unless refractory)",
        threshold="v > 20*mV",
        reset="v = 10*mV",
        refractory=2 * ms,
        method="exact",
        name="cells",
    )
    synapses = _excite_and_inhibit(cells, "v += 0.1*mV", "v -= 0.6*mV", 0.1)
    for each in synapses:
        each.delay = "(0.5 + 2*rand())*ms"
    return [cells, *synapses, b2.PoissonInput(cells, "v", 400, 35 * Hz, 0.1 * mV)]


def adaptive_exponential() -> list[Any]:
    """The neuron of Brette and Gerstner (2005), J Neurophysiol 94:3637, with a noisy current."""
    cells = b2.NeuronGroup(
        3000,
        """dv/dt = (30*nS*(rest - v + upswing) - w + noise + synaptic)/(281*pF) : volt
           upswing = 2*mV*exp((v + 50.4*mV)/(2*mV)) : volt
           synaptic = -g_e*v + g_i*(-80*mV - v) : amp
           dw/dt = (4*nS*(v - rest) - w)/(144*ms) : amp
           dnoise/dt = (700*pA - noise)/(5*ms) + 150*pA*sqrt(2/(5*ms))*xi : amp
           dg_e/dt = -g_e/(3*ms) : siemens
           dg_i/dt = -g_i/(10*ms) : siemens""",
        threshold="v > -40.4*mV",
        reset="v = rest; w += 80.5*pA",
        method="euler",
        namespace={"rest": -70.6 * mV},
        name="cells",
    )
    cells.v = "rest + 15*mV*rand()"
    return [cells, *_excite_and_inhibit(cells, "g_e += 1*nS", "g_i += 3*nS", 0.05)]


def graded_synapses() -> list[Any]:
    """Leaky neurons whose synapses are integrated and summed at every step."""
    cells = b2.NeuronGroup(
        500,
        """dv/dt = (1.2 - v + coupling)/(10*ms) : 1
           coupling : 1""",
        threshold="v > 1",
        reset="v = 0",
        method="euler",
        name="cells",
    )
    cells.v = "rand()"
    graded = b2.Synapses(
        cells,
        cells,
        """ds/dt = (v_pre - s)/(5*ms) : 1 (clock-driven)
           coupling_post = 0.002*(s - v_post) : 1 (summed)""",
        method="euler",
        name="graded",
    )
    graded.connect(p=0.2)
    return [cells, graded]


STANDARD = [
    Standard("CUBA", cuba, 5),
    Standard("Hodgkin–Huxley", hodgkin_huxley, 0.5),
    Standard("Brunel–Hakim", brunel_hakim, 1),
    Standard("Song–Abbott", song_abbott, 20),
    Standard("Vogels", vogels, 5),
]
# The device was not tuned on these.
FURTHER = [
    Standard("Brunel, with `PoissonInput` and varied delays", brunel, 0.5),
    Standard("Adaptive exponential, with noise", adaptive_exponential, 1),
    Standard("Graded synapses", graded_synapses, 1),
]
