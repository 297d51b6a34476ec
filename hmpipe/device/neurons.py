"""Loops over all elements of a group: updates, thresholds, generated spikes and sums."""

from hmpipe.device.expressions import Value
from hmpipe.device.lanes import WIDTH
from hmpipe.device.layout import WORD
from hmpipe.device.memory import words
from hmpipe.device.operations import Operation, dtype_name
from hmpipe.device.schedule import Stage
from hmpipe.device.scope import Context, Place, Scope, indented
from hmpipe.device.spikes import in_range

CHUNKS_PER_WORD = WORD // WIDTH
SMALLEST_NORMAL = {"float32": 1.2e-38, "float64": 2.3e-308}


def _scope(context: Context, resets: list[Operation]) -> Scope:
    scope = Scope(context, own=Place(f"chunk * {WIDTH}", wide=True))
    for op in resets:
        fired = f"load_mask({context.memory.events(op.events)}, chunk)"
        scope.run(op, scope.keep(Value(fired, "boolean", wide=True), "fired"))
    return scope


def wide_pass(context: Context, stage: Stage) -> list[str]:
    """One pass over a group, 16 neurons at a time."""
    size = len(stage.operations[0].code.owner)
    chunks = -(-size // WIDTH)
    scope = _scope(context, stage.late_resets)
    before, after = [], []
    for op in stage.operations:
        results = scope.run(op)
        if op.kind == "threshold":
            word, events = context.fresh("word"), context.memory.events(op.events)
            before.append(f"{word} = 0")
            test = results["_cond"].to("boolean", wide=True)
            scope.lines.append(f"{word} |= bits({test}) << k * {WIDTH}")
            after.append(f"{events}[w] = {word}{in_range(0, size)}")
    per_word = f"min({CHUNKS_PER_WORD}, {chunks} - w * {CHUNKS_PER_WORD})"
    count = CHUNKS_PER_WORD if chunks % CHUNKS_PER_WORD == 0 else per_word
    body = [f"chunk = w * {CHUNKS_PER_WORD} + k", *scope.finish()]
    context.afterwards += _settle(context, stage, chunks)
    return [
        f"for w in range({words(size)}):",
        *indented([*before, f"for k in range({count}):", *indented(body), *after]),
    ]


def _settle(context: Context, stage: Stage, chunks: int) -> list[str]:
    """After a stretch: apply the last step's resets, and zero what has decayed into denormals."""
    body = _scope(context, stage.late_resets).finish()
    decaying = {
        context.memory.variable(variable): dtype_name(variable)
        for op in stage.operations
        for variable, _, written in op.accesses
        if written and dtype_name(variable) in SMALLEST_NORMAL
    }
    for array, dtype in sorted(decaying.items()):
        tiny, zero = (f"splat({dtype}({x}))" for x in (SMALLEST_NORMAL[dtype], 0))
        value = context.fresh("value")
        small = f"({value} < {tiny}) & (negative({value}) < {tiny})"
        body += [
            f"{value} = load({array}, chunk * {WIDTH})",
            f"store({array}, chunk * {WIDTH}, where({small}, {zero}, {value}))",
        ]
    lines = [f"for chunk in range({chunks}):", *indented(body)]
    return lines + [line for op in stage.late_resets for line in _clear(context, op)]


def _clear(context: Context, op: Operation) -> list[str]:
    events = context.memory.events(op.events)
    return [f"for w in range({words(op.events.size - 1)}):", f"    {events}[w] = 0"]


def _set_bit(context: Context, op: Operation, neuron: str) -> str:
    return f"{context.memory.events(op.events)}[{neuron} // {WORD}] |= 1 << {neuron} % {WORD}"


def element(context: Context, op: Operation, number: str) -> Place:
    """Where an operation finds its n-th neuron or synapse."""
    layout = None if op.synapses is None else context.layouts[op.synapses.name]
    if layout is None or not layout.blocked:
        return Place(number)
    slots = context.memory.add(f"{op.synapses.name}_slots", "int32", lambda: layout.slots)
    return Place(f"{slots}[{number}]")


def one_by_one(context: Context, op: Operation) -> list[str]:
    """The general form of an update, a threshold or a sum, for code that follows indices."""
    memory, owner = context.memory, op.code.owner
    size = memory.parameter(f"{op.name}_size", "int64", lambda: len(owner))
    lines = []
    shared = [s for s in op.statements if getattr(op.code.variables.get(s.target), "scalar", False)]
    if any(written and place == "shared" for _, place, written in op.accesses):
        # Brian2 puts all that is shared first. It happens once, not once for each element.
        once = op.statements[: max(op.statements.index(s) for s in shared) + 1]
        head = Scope(context)
        known = head.run(op, statements=once)
        lines += head.finish()
    else:
        once, known = [], {}
    scope = Scope(context, own=element(context, op, "n"))
    results = scope.run(op, statements=op.statements[len(once) :], known=known)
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
    return [*lines, f"for n in range({size}):", *indented(body)]


def spike_generator(context: Context, op: Operation) -> list[str]:
    memory, variables = context.memory, op.code.variables
    bins, neurons, period, cursor = (
        memory.variable(variables[name])
        for name in ("_timebins", "neuron_index", "_period_bins", "_lastindex")
    )
    total = memory.parameter(f"{op.name}_total", "int64", lambda: variables["_timebins"].size)
    listed, most = memory.variable(op.events), op.events.size - 1
    return [
        f"now = ticks(step, period_{context.label(op.runner.clock)})",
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
