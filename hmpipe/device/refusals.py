"""What the device cannot run as Brian2 would. Each is refused by name before the run starts."""

from typing import Any

from brian2 import Clock, NetworkOperation, SpatialNeuron, Synapses
from brian2.core.base import BrianObject

from hmpipe.device.operations import AbstractCode, Operation, UnsupportedFeatureError


def check_objects(objects: list[Any]) -> None:
    for obj in objects:
        if not isinstance(obj.clock, Clock):
            raise UnsupportedFeatureError(type(obj.clock).__name__, obj.name)
        if not obj.active:
            continue
        custom = type(obj).run is not BrianObject.run
        if custom or isinstance(obj, NetworkOperation | SpatialNeuron):
            raise UnsupportedFeatureError(type(obj).__name__, obj.name)
        if isinstance(obj, Synapses) and any(
            isinstance(end, Synapses) for end in (obj.source, obj.target)
        ):
            raise UnsupportedFeatureError("Synapses from or onto other Synapses", obj.name)
        method = getattr(obj, "method_choice", None)
        if isinstance(method, str) and method.lower().startswith("gsl"):
            raise UnsupportedFeatureError(f"the method '{method}'", obj.name)


def check_code(objects: list[Any]) -> None:
    """After ``before_run``: no code that Brian2 would run at each step may be left out."""
    for obj in objects:
        if not obj.active:
            continue
        if hasattr(obj, "integrator"):  # A GSL method, however it was chosen, leaves this.
            raise UnsupportedFeatureError("GSL integration", obj.name)
        for code in obj.code_objects:
            if not isinstance(code, AbstractCode):
                raise UnsupportedFeatureError(f"the template '{code.template_name}'", obj.name)


def check_operation(op: Operation) -> None:
    if op.kind == "synapses":
        if op.runner.queue.rerouted:
            feature = "a change of dt, delays or wiring while spikes are under way"
            raise UnsupportedFeatureError(feature, op.name)
        if op.runner.queue.steps.min(initial=0) < 0:
            raise UnsupportedFeatureError("negative delays", op.name)
    for variable, place, written in op.accesses:
        if written and place == "shared" and op.kind != "stateupdate":
            feature = f"an event that writes to the shared variable '{variable.name}'"
            raise UnsupportedFeatureError(feature, op.name)


def check_indices(op: Operation) -> None:
    """The loop checks no bounds, so every link must lead to an element that exists."""
    for variable, place, _ in op.accesses:
        if place in ("own", "pre", "post", "shared", "summed"):
            continue
        indices = op.code.variables[place].get_value()
        if indices.size and not 0 <= indices.min() <= indices.max() < len(variable.get_value()):
            raise IndexError(f"In '{op.name}', '{place}' points outside '{variable.name}'.")
