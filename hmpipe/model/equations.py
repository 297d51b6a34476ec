"""Turn neuron and rule files into Brian2 groups and synapses."""

import math
import re

import brian2 as b2
import numpy as np
from brian2.core.namespace import DEFAULT_UNITS
from brian2.utils.stringtools import word_substitute

from hmpipe.config.equations import Equations, Neuron, Rule

Namespace = dict[str, object]  # Brian2's constants and functions, by name
POISSON_SPIKE = "rand() < rate*dt"
KERNEL_CONSTANTS = "tau1 : second (shared, constant)\ntau2 : second (shared, constant)"


def step_corrected_s(tau_ms: float, dt_ms: float) -> float:
    """The time constant with which one Euler step decays by exactly exp(−dt/τ)."""
    return 1e-3 * dt_ms / -math.expm1(-dt_ms / tau_ms)


def evaluate(expression: str, names: Namespace) -> object:
    return eval(expression, {"__builtins__": {}}, {**DEFAULT_UNITS, **names})


def constants(source: Equations, dt_ms: float) -> Namespace:
    decays = {k: step_corrected_s(tau, dt_ms) * b2.second for k, tau in source.decays_ms.items()}
    return decays | {name: evaluate(text, {}) for name, text in source.parameters.items()}


def kernel_values(
    group: str, tau1_ms: float, tau2_ms: float | None, dt_ms: float
) -> dict[str, float]:
    return {
        f"{group}.tau1": step_corrected_s(tau1_ms, dt_ms),
        f"{group}.tau2": step_corrected_s(tau2_ms or tau1_ms, dt_ms),
    }


def _traces(rule: Rule | None) -> tuple[str, str]:
    """The equations and the reset of a group's rate estimates.

    Resets come after synapses in a step, so a rule reads an estimate without the present spike.
    """
    return ("", "") if rule is None else (f"{rule.equations}\n{KERNEL_CONSTANTS}", rule.on_spike)


def _double_precision(*sources: Equations | None) -> dict[str, type]:
    """A variable in seconds may hold a moment, which single precision would blur in a long run."""
    code = "\n".join(source.equations for source in sources if source)
    return dict.fromkeys(re.findall(r"(?m)^(\w+) ?: ?second\b", code), np.float64)


def poisson_group(
    name: str, size: int, model: str, rule: Rule | None, clock: b2.Clock, namespace: Namespace
) -> b2.NeuronGroup:
    """``model`` defines ``rate``. With a rule, the neurons keep its rate estimate."""
    traces, on_spike = _traces(rule)
    return b2.NeuronGroup(
        size,
        f"{model}\n{traces}",
        threshold=POISSON_SPIKE,
        reset=on_spike or None,
        dtype=_double_precision(rule),
        method="euler",
        clock=clock,
        namespace=namespace,
        name=name,
    )


def neuron_group(
    name: str,
    size: int,
    neuron: Neuron,
    extra: str,
    rule: Rule | None,
    clock: b2.Clock,
    namespace: Namespace,
    learns: bool = False,
    inhibited: bool = True,
) -> b2.NeuronGroup:
    """A group that counts its spikes. One that learns has the event ``learning_spike``."""
    traces, on_spike = _traces(rule)
    equations = neuron.equations
    if not inhibited and "g_i" not in (neuron.reset + "".join(neuron.initial)):
        # A conductance that never gets input stays at 0, and need not be integrated.
        equations, dropped = re.subn(r"(?m)^dg_i/dt = -g_i/\w+ : 1$", "", equations)
        namespace = namespace | ({"g_i": 0} if dropped else {})
    responsive = " and not_refractory" if neuron.refractory_ms else ""
    events = {"learning_spike": f"({neuron.threshold}) and eta > 0*second**2{responsive}"}
    group = b2.NeuronGroup(
        size,
        f"{equations}\ndrive : volt\nspikes : 1\n{extra}\n{traces}",
        threshold=neuron.threshold,
        reset=f"{neuron.reset}\nspikes += 1\n{on_spike}",
        refractory=neuron.refractory_ms * b2.ms if neuron.refractory_ms else False,
        events=events if learns else None,
        dtype=_double_precision(neuron, rule),
        method="euler",
        clock=clock,
        namespace=namespace,
        name=name,
    )
    if learns:
        group.set_event_schedule("learning_spike", when="thresholds", order=-1)
    for variable, expression in neuron.initial.items():
        group.set_states({variable: evaluate(expression, namespace)})
    return group


def plasticity(code: str, bounded: bool = True) -> str:
    """A rule's statements, with the postsynaptic neuron's η."""
    bound = "\nw = clip(w, 0, w_max)" if bounded and code else ""
    return str(word_substitute(code, {"eta": "eta_post"})) + bound
