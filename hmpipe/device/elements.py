"""Loops over elements one by one: code that follows indices, sums, and generated spikes."""

from hmpipe.device.context import Context, indented
from hmpipe.device.lanes import WORD
from hmpipe.device.memory import words
from hmpipe.device.operations import Operation
from hmpipe.device.scope import Place, Scope


def _clear(context: Context, op: Operation) -> list[str]:
    events = context.memory.events(op.events)
    return [f"for w in range({words(op.events.size - 1)}):", f"    {events}[w] = 0"]


def _set_bit(context: Context, op: Operation, neuron: str) -> str:
    return f"{context.memory.events(op.events)}[{neuron} // {WORD}] |= 1 << {neuron} % {WORD}"


def element(context: Context, op: Operation, number: str) -> Place:
    """Where an operation finds its n-th neuron or synapse."""
    layout = None if op.synapses is None else context.layouts[op.synapses.name]
    if layout is None or not layout.height:
        return Place(number)
    slots = context.memory.add(f"{op.synapses.name}_slots", "int32", lambda: layout.slots)
    return Place(f"{slots}[{number}]")


def one_by_one(context: Context, op: Operation) -> list[str]:
    """The general form of an update, a threshold or a sum, for code that follows indices."""
    memory, owner = context.memory, op.code.owner
    size = memory.parameter(f"{op.name}_size", "int64", lambda: len(owner))
    head = Scope(context)
    statements, once = head.rearranged(op).statements, 0
    if any(written and place == "shared" for _, place, written in op.accesses):
        # Brian2 puts all that is shared first. It happens once, not once for each element.
        targets = [op.code.variables.get(statement.target) for statement in statements]
        once = max(k for k, target in enumerate(targets) if getattr(target, "scalar", False)) + 1
    known = head.run(op, statements=statements[:once])
    lines = head.finish()
    first = op.neurons.start if op.synapses is None else 0
    scope = Scope(context, lines, own=element(context, op, "n"))
    results = scope.run(op, statements=statements[once:], known=known)
    body = scope.finish()
    if op.kind == "threshold":
        lines += _clear(context, op)
        body += [f"if {results['_cond'].code}:", "    " + _set_bit(context, op, "n")]
    if op.kind == "summed_variable":
        options, target = op.code.options, op.runner.target
        total, index = (memory.variable(options[k]) for k in ("_target_var", "_index_var"))
        lines += [f"for n in range({target.start}, {target.stop}):", f"    {total}[n] = 0"]
        slot = element(context, op, "n").index
        body.append(f"{total}[{index}[{slot}]] += {results['_synaptic_var'].code}")
    return [*lines, f"for n in range({first}, {first} + {size}):", *indented(body)]


def spike_generator(context: Context, op: Operation) -> list[str]:
    memory, variables = context.memory, op.code.variables
    bins, neurons, period, cursor = (
        memory.variable(variables[name])
        for name in ("_timebins", "neuron_index", "_period_bins", "_lastindex")
    )
    total = memory.parameter(f"{op.name}_total", "int64", lambda: variables["_timebins"].size)
    listed, most = memory.variable(op.events), op.events.size - 1
    return [
        f"now = {context.ticks(op.runner.clock)}",
        f"if {period}[0] > 0:",
        f"    now %= {period}[0]",
        f"    if {cursor}[0] > 0 and {bins}[{cursor}[0] - 1] >= now:",
        f"        {cursor}[0] = 0",
        "total = 0",
        f"while {cursor}[0] < {total} and {bins}[{cursor}[0]] <= now and total < {most}:",
        f"    {listed}[total] = {neurons}[{cursor}[0]]",
        f"    {cursor}[0] += 1",
        "    total += 1",
        f"{listed}[{most}] = total",
    ]
