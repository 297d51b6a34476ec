"""Loops over the events of a step: synaptic pathways, resets and spike monitors."""

from hmpipe.device.context import Context, indented
from hmpipe.device.expressions import Value
from hmpipe.device.lanes import WORD
from hmpipe.device.memory import words
from hmpipe.device.monitors import record_spike
from hmpipe.device.operations import Operation
from hmpipe.device.pathways import deliver, deliver_by_delay, steady_depth
from hmpipe.device.schedule import Stage
from hmpipe.device.scope import Place, Scope
from hmpipe.device.sources import MAX_UNROLLED_DEPTH
from hmpipe.device.spikes import Queue, each_event, in_range, is_generated


def event_loop(context: Context, stage: Stage) -> list[str]:
    first = stage.operations[0]
    if first.delayed and not first.runner.queue.uniform:
        return deliver_by_delay(context, first)
    padded = not first.delayed and not is_generated(first) and _is_cheap_to_pad(context, stage)
    body = [line for op in stage.operations for line in _respond(context, op, padded)]
    if first.delayed:
        return Queue(context, first).after_one_delay(body)
    return (_padded_events if padded else each_event)(context, first, body)


def _padded_events(context: Context, op: Operation, body: list[str]) -> list[str]:
    """A loop whose length is a coin toss costs a mispredicted branch on most steps.

    Filled up to a steady length with events that lead to an empty row, it costs less.
    """
    start, stop = op.event_range
    span = range(start // WORD, words(stop))
    least, seen = context.fresh("least"), context.fresh("seen")
    kept, _ = context.memory.scratch(least, 1)
    context.hoisted += [f"{least} = {kept}[0]", f"{seen} = 0"]
    context.afterwards.append(f"{kept}[0] = padding({seen}, (end - begin) * {len(span)})")
    return [
        f"for w in range({span.start}, {span.stop}):",
        f"    fired = {context.memory.events(op.events)}[w]{in_range(start, stop)}",
        f"    {seen} += count_bits(fired)",
        f"    turns = {least}",
        "    while fired | turns:",
        "        bit = lowest_bit(fired)",
        "        fired = without_lowest_bit(fired)",
        "        turns >>= 1",
        f"        neuron = w * {WORD} + bit",
        *indented(indented(body)),
    ]


def _is_cheap_to_pad(context: Context, stage: Stage) -> bool:
    depths = [
        steady_depth(context, op) if op.kind == "synapses" and not op.is_random else 0
        for op in stage.operations
        if not (op.is_counter and all(place == "own" for _, place, _ in op.accesses))
    ]
    return bool(depths) and all(depths) and sum(depths) <= MAX_UNROLLED_DEPTH


def _respond(context: Context, op: Operation, padded: bool) -> list[str]:
    if op.kind == "spikemonitor":
        return record_spike(context, op)
    if op.kind == "synapses":
        return deliver(context, op, "w" if padded else f"neuron // {WORD}")
    scope = Scope(context, own=Place("neuron"))
    # A padding event is no spike.
    scope.run(op, Value(f"(bit < {WORD})", "boolean") if padded else None)
    return scope.finish()
