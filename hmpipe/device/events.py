"""Loops over the events of a step: synaptic pathways, resets and spike monitors."""

from hmpipe.device.expressions import Value
from hmpipe.device.lanes import WIDTH
from hmpipe.device.layout import MAX_UNROLLED_DEPTH, ROWS_PER_WORD, WORD, Layout
from hmpipe.device.memory import words
from hmpipe.device.monitors import record_spike
from hmpipe.device.neurons import in_range
from hmpipe.device.operations import Operation
from hmpipe.device.schedule import Stage
from hmpipe.device.scope import Context, Place, Scope, indented


def event_loop(context: Context, stage: Stage) -> list[str]:
    first = stage.operations[0]
    start, stop = first.event_range
    span = range(start // WORD, words(stop))
    present = f"{context.memory.events(first.events)}[w]"
    lines, source = _delay(context, first) if first.delayed else ([], present)
    body = [
        "bit = lowest_bit(fired)",
        "fired = without_lowest_bit(fired)",
        f"neuron = w * {WORD} + bit",
    ]
    for op in stage.operations:
        body += _respond(context, op)
    # A while loop, because LLVM would unroll a counted one and add branches that cost more.
    head, more = [f"fired = {source}{in_range(start, stop)}"], "fired"
    if _is_cheap_to_pad(context, stage):
        # A loop whose length is a coin toss costs a mispredicted branch on most steps. Filled up
        # to a steady length with events that lead to an empty row, it costs less.
        least, seen = context.fresh("least"), context.fresh("seen")
        kept, _ = context.memory.scratch(least, 1)
        context.hoisted += [f"{least} = {kept}[0]", f"{seen} = 0"]
        context.afterwards.append(f"{kept}[0] = padding({seen}, (end - begin) * {len(span)})")
        head += [f"{seen} += count_bits(fired)", f"turns = {least}"]
        body.append("turns >>= 1")
        more = "fired | turns"
    return [
        *lines,
        f"for w in range({span.start}, {span.stop}):",
        *indented([*head, f"while {more}:", *indented(body)]),
    ]


def _delay(context: Context, op: Operation) -> tuple[list[str], str]:
    """Push this step's events into a ring, and name the word that is due."""
    queue, size = op.runner.queue, words(op.events.size - 1)
    memory, now = context.memory, f"ticks(step, period_{op.runner.clock.name})"
    ring = memory.add(f"{op.name}_ring", "int64", lambda: queue.ring(size), queue.keep)
    length = memory.parameter(f"{op.name}_length", "int64", lambda: queue.steps + 1)
    return [
        f"for w in range({size}):",
        f"    {ring}[{now} % {length} * {size} + w] = {memory.events(op.events)}[w]",
    ], f"{ring}[({now} + 1) % {length} * {size} + w]"


def _by_blocks(context: Context, op: Operation) -> bool:
    """Whether a pathway can treat 16 targets at once, with the result of one after another."""
    if op.kind != "synapses" or op.runner.prepost != "pre" or op.looks_up_by_element:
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
        if not op.only_counts
    ]
    return bool(depths) and all(depths) and sum(depths) <= MAX_UNROLLED_DEPTH


def _respond(context: Context, op: Operation) -> list[str]:
    if op.kind == "spikemonitor":
        return record_spike(context, op)
    if op.kind == "reset":
        scope = Scope(context, own=Place("neuron"))
        scope.run(op, Value(f"(bit < {WORD})", "boolean"))  # A padding event is no spike.
        return scope.finish()
    layout = context.layouts[op.synapses.name]
    return (_blocks if _by_blocks(context, op) else _list)(context, op, layout)


def _blocks(context: Context, op: Operation, layout: Layout) -> list[str]:
    memory, name = context.memory, op.synapses.name
    length = layout.size // WIDTH if layout.depth else None
    masks = memory.add(f"{name}_masks", "uint16", lambda: layout.block_masks, length=length)
    targets = memory.add(f"{name}_targets", "uint32", lambda: layout.block_targets, length=length)
    lines = [f"row = w * {ROWS_PER_WORD} + bit"]
    scope = Scope(
        context,
        pre=Place("neuron", lines=lines),
        own=Place(f"block * {WIDTH}", wide=True),
        post=Place("target", wide=True),
    )
    scope.lines.append(f"target = int64({targets}[block])")
    scope.run(op, scope.keep(Value(f"load_mask({masks}, block)", "boolean", wide=True), "exists"))
    if layout.depth:
        loop = [f"for k in range({layout.depth}):", f"    block = row * {layout.depth} + k"]
    else:
        starts = memory.add(f"{name}_rows", "int64", lambda: layout.row_starts)
        loop = [f"for block in range({starts}[row], {starts}[row + 1]):"]
    return [*lines, *loop, *indented(scope.finish())]


def _list(context: Context, op: Operation, layout: Layout) -> list[str]:
    near = op.runner.prepost
    far = "post" if near == "pre" else "pre"
    pad = not op.is_random and all(place == "own" for _, place, written in op.accesses if written)
    starts = context.memory.add(f"{op.name}_starts", "int64", lambda: layout.lists(near, pad)[0])
    entries = context.memory.add(f"{op.name}_list", "uint32", lambda: layout.lists(near, pad)[1])
    lines: list[str] = []
    ends = {near: Place("neuron", lines=lines), far: Place("far")}
    scope = Scope(context, own=Place("slot"), **ends)
    scope.lines += [f"slot = int64({entries}[2 * n])", f"far = int64({entries}[2 * n + 1])"]
    scope.run(op)
    loop = f"for n in range({starts}[neuron], {starts}[neuron + 1]):"
    return [*lines, loop, *indented(scope.finish())]
