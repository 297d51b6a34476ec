"""Passes over a group, 16 neurons at a time: updates, thresholds, resets and counted inputs."""

from typing import Any

from hmpipe.device.context import Context, indented
from hmpipe.device.counting import add_inputs
from hmpipe.device.expressions import Value
from hmpipe.device.lanes import WIDTH, WORD
from hmpipe.device.memory import CHUNKS_PER_WORD, chunks, words
from hmpipe.device.operations import Operation, dtype_name
from hmpipe.device.poisson import drawn_ahead
from hmpipe.device.schedule import Stage
from hmpipe.device.scope import CHUNK, Scope, each_chunk
from hmpipe.device.spikes import in_range

# In a group this large, a branch at each spike costs less than a store for every 16 neurons, and
# finishing the last word costs less than a loop of varying length.
MANY_NEURONS = 512


def _mask(scope: Scope, code: str) -> Value:
    return scope.keep(Value(code, "boolean", wide=True), "mask")


def _catch_up(context: Context, stage: Stage, once: list[str]) -> Scope:
    """A body that begins with what is left of the step before."""
    scope = Scope(context, once, own=CHUNK, post=CHUNK)
    for op in stage.late:
        spikes = context.memory.last_events(op.events)
        if op.by_count:
            add_inputs(scope, op, spikes)
        else:
            scope.run(op, _mask(scope, f"load_mask({spikes}, chunk)"))
    return scope


def wide_pass(context: Context, stage: Stage) -> list[str]:
    _, (start, stop), _ = stage.key
    size = len(stage.operations[0].group)
    once: list[str] = []
    scope = _catch_up(context, stage, once)
    within = None
    if (start, stop) != (0, size):
        within = _mask(scope, f"mask_of(-1{in_range(start, stop, 'chunk', WIDTH)})")
    before, after = [], []
    fired: dict[Any, Value] = {}
    for op in stage.operations:
        if op.by_count:
            add_inputs(scope, op, context.memory.events(op.events))
        elif op.kind != "threshold":
            scope.run(op, fired[op.events] if op.kind == "reset" else within)
        else:
            word = context.fresh("word")
            fired[op.events], first = _threshold(scope, op, word)
            before.append(f"{word} = {first}")
            after.append(f"{context.memory.events(op.events)}[w] = {word}{in_range(0, size)}")
    body = scope.finish(seldom=size >= MANY_NEURONS)
    _settle(context, stage, size)
    if not after:
        return [*once, f"for chunk in range({start // WIDTH}, {chunks(stop)}):", *indented(body)]
    count: int | str = min(chunks(size), CHUNKS_PER_WORD)
    if chunks(size) % CHUNKS_PER_WORD and WORD < size < MANY_NEURONS:
        count = f"min({count}, {chunks(size)} - w * {count})"
    body = [f"chunk = w * {CHUNKS_PER_WORD} + k", *body]
    return [
        *once,
        f"for w in range({words(size)}):",
        *indented([*before, f"for k in range({count}):", *indented(body), *after]),
    ]


def _threshold(scope: Scope, op: Operation, word: str) -> tuple[Value, str]:
    """The neurons of a chunk that fire, and what the word of their bits starts from."""
    if drawn := drawn_ahead(scope.context, op):
        raster, place = drawn
        fired = _mask(scope, f"load_mask({raster}, {place} * {CHUNKS_PER_WORD} + k)")
        return fired, f"{raster}[{place}]"
    fired = scope.run(op)["_cond"]
    scope.lines.append(f"{word} |= {fired.bits} << k * {WIDTH}")
    return fired, "0"


def _settle(context: Context, stage: Stage, size: int) -> None:
    """After a stretch: finish its last step, and zero what has decayed into denormals."""
    once: list[str] = []
    body = _catch_up(context, stage, once).finish()
    decaying = {
        context.memory.variable(variable)
        for op in stage.operations
        if op.kind == "stateupdate"
        for variable, _, written in op.accesses
        if written and variable in op.reads and dtype_name(variable).startswith("float")
    }
    body += [CHUNK.store(array, f"flushed({CHUNK.load(array)})") for array in sorted(decaying)]
    context.afterwards += [*once, *each_chunk(size, body)]


def hold_events(context: Context, stages: list[Stage]) -> list[str]:
    """At the end of a step, copy the spikes that operations put off to the next will need."""
    lines = []
    for space in dict.fromkeys(op.events for stage in stages for op in stage.late):
        each_word = f"for w in range({words(space.size - 1)}):"
        held = f"    {context.memory.last_events(space)}[w]"
        lines += [each_word, f"{held} = {context.memory.events(space)}[w]"]
        context.afterwards += [each_word, f"{held} = 0"]
    return lines
