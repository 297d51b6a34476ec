"""Loops over the events of a step: synaptic pathways, resets and spike monitors."""

from hmpipe.device.context import Context, indented
from hmpipe.device.expressions import Value
from hmpipe.device.lanes import WIDTH
from hmpipe.device.layout import MAX_UNROLLED_DEPTH, WORD, Layout
from hmpipe.device.memory import words
from hmpipe.device.monitors import record_spike
from hmpipe.device.operations import Operation
from hmpipe.device.schedule import Stage
from hmpipe.device.scope import Place, Scope
from hmpipe.device.spikes import Queue, each_event, in_range, is_generated


def event_loop(context: Context, stage: Stage) -> list[str]:
    first = stage.operations[0]
    if first.delayed and not first.runner.queue.uniform:
        return _by_delay(context, first)
    padded = not first.delayed and not is_generated(first) and _is_cheap_to_pad(context, stage)
    body = [] if padded else [f"row = neuron + neuron // {WORD}"]
    for op in stage.operations:
        body += _respond(context, op, padded)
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
        "        row = neuron + w",
        *indented(indented(body)),
    ]


def _by_blocks(context: Context, op: Operation) -> bool:
    """Whether a pathway can treat 16 targets at once, with the result of one after another."""
    if op.kind != "synapses" or op.runner.prepost != "pre":
        return False
    return context.layouts[op.synapses.name].blocked and all(
        place in ("own", "post") or (place in ("pre", "shared") and variable not in op.writes)
        for variable, place, _ in op.accesses
    )


def _is_cheap_to_pad(context: Context, stage: Stage) -> bool:
    depths = [
        context.layouts[op.synapses.name].depth
        if _by_blocks(context, op) and not op.is_random
        else 0
        for op in stage.operations
        if not (op.is_counter and all(place == "own" for _, place, _ in op.accesses))
    ]
    return bool(depths) and all(depths) and sum(depths) <= MAX_UNROLLED_DEPTH


def _respond(context: Context, op: Operation, padded: bool) -> list[str]:
    if op.kind == "spikemonitor":
        return record_spike(context, op)
    if op.kind == "reset":
        scope = Scope(context, own=Place("neuron"))
        # A padding event is no spike.
        scope.run(op, Value(f"(bit < {WORD})", "boolean") if padded else None)
        return scope.finish()
    layout = context.layouts[op.synapses.name]
    return (_blocks if _by_blocks(context, op) else _list)(context, op, layout)


def _blocks(context: Context, op: Operation, layout: Layout) -> list[str]:
    memory, name = context.memory, op.synapses.name
    length = layout.size // WIDTH if layout.depth else None
    masks = memory.add(f"{name}_masks", "uint16", lambda: layout.block_masks, length=length)
    targets = memory.add(f"{name}_targets", "uint32", lambda: layout.block_targets, length=length)
    lines: list[str] = []
    scope = Scope(
        context,
        pre=Place("neuron", lines=lines),
        own=Place(f"block * {WIDTH}", wide=True),
        post=Place("target", wide=True),
    )
    scope.lines.append(f"target = int64({targets}[block])")
    exists = scope.keep(Value(f"load_mask({masks}, block)", "boolean", wide=True), "exists")
    scope.run(op)
    body = scope.finish(only_where=exists)
    if layout.depth:
        loop = [f"for k in range({layout.depth}):", f"    block = row * {layout.depth} + k"]
    else:
        starts = memory.add(f"{name}_rows", "int64", lambda: layout.row_starts)
        loop = [f"for block in range({starts}[row], {starts}[row + 1]):"]
    return [*lines, *loop, *indented(body)]


def _one_synapse(context: Context, op: Operation, entries: str) -> tuple[list[str], list[str]]:
    """What is done once for a ``neuron``, and for entry ``n`` of its list."""
    near = op.runner.prepost
    far = "post" if near == "pre" else "pre"
    lines: list[str] = []
    ends = {near: Place("neuron", lines=lines), far: Place("far")}
    scope = Scope(context, own=Place("slot"), **ends)
    scope.lines += [f"slot = int64({entries}[2 * n])", f"far = int64({entries}[2 * n + 1])"]
    scope.run(op)
    return lines, scope.finish()


def _list(context: Context, op: Operation, layout: Layout) -> list[str]:
    near = op.runner.prepost
    pad = not op.is_random and all(place == "own" for _, place, written in op.accesses if written)
    starts = context.memory.add(f"{op.name}_starts", "int64", lambda: layout.lists(near, pad)[0])
    entries = context.memory.add(f"{op.name}_list", "uint32", lambda: layout.lists(near, pad)[1])
    once, body = _one_synapse(context, op, entries)
    return [*once, f"for n in range({starts}[neuron], {starts}[neuron + 1]):", *indented(body)]


def _by_delay(context: Context, op: Operation) -> list[str]:
    memory, layout = context.memory, context.layouts[op.synapses.name]
    lists = layout.lists_by_delay(op.runner.prepost, op.runner.queue.steps)
    starts = memory.add(f"{op.name}_starts", "int64", lambda: lists[0])
    entries = memory.add(f"{op.name}_list", "uint32", lambda: lists[1])
    delays = memory.add(f"{op.name}_delays", "int32", lambda: lists[2])
    once, body = _one_synapse(context, op, entries)
    return Queue(context, op).after_each_delay(starts, delays, once + body)
