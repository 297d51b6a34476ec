"""Loops over the events of a step: synaptic pathways, resets and spike monitors."""

from hmpipe.device.context import Context
from hmpipe.device.monitors import record_spike
from hmpipe.device.operations import Operation
from hmpipe.device.pathways import deliver, deliver_by_delay
from hmpipe.device.schedule import Stage
from hmpipe.device.scope import Place, Scope
from hmpipe.device.spikes import Queue, each_event


def event_loop(context: Context, stage: Stage) -> list[str]:
    first = stage.operations[0]
    if first.delayed and not first.runner.queue.uniform:
        return deliver_by_delay(context, first)
    body = [line for op in stage.operations for line in _respond(context, op)]
    if first.delayed:
        return Queue(context, first).after_one_delay(body)
    return each_event(context, first, body)


def _respond(context: Context, op: Operation) -> list[str]:
    if op.kind == "spikemonitor":
        return record_spike(context, op)
    if op.kind == "synapses":
        return deliver(context, op)
    scope = Scope(context, own=Place("neuron"))
    scope.run(op)
    return scope.finish()
