"""Add up the spikes first, where all of them have the same effect.

A pathway that only adds a value of its target needs no loop over spikes. Each target has a mask of
its sources, and the number of bits that it shares with the spikes is the number of its inputs. A
reset that only counts can wait until the end of a stretch.
"""

import ast
from dataclasses import replace
from typing import Any

from hmpipe.device.clocks import RASTER_ROW
from hmpipe.device.context import Context, indented
from hmpipe.device.expressions import Value
from hmpipe.device.lanes import WIDTH, WORD
from hmpipe.device.memory import CHUNKS_PER_WORD, words
from hmpipe.device.operations import Operation, Statement, clock_of, parse, substitute
from hmpipe.device.scope import CHUNK, Scope, each_chunk
from hmpipe.device.sources import MAX_UNROLLED_DEPTH, mask_dtype
from hmpipe.device.spikes import is_generated


def adds_a_value_of_the_target(op: Operation) -> bool:
    if op.kind != "synapses" or op.runner.prepost != "pre" or op.delayed or is_generated(op):
        return False
    return (
        op.writes == op.only_adds
        and not op.reads_or_writes_synapses
        and all(s.increments or s.target.startswith("_lio") for s in op.statements)
        and not any(variable.is_integer for variable in op.writes)
        and all(
            (place == "shared" and not clock_of(variable))
            or (place == "post" and variable.owner.name == op.group.name)
            or place == "own"
            for variable, place, _ in op.accesses
        )
    )


def counted(context: Context, op: Operation) -> Operation:
    """The operation for ``_count`` spikes at once if that is possible and pays, or else itself."""
    if not adds_a_value_of_the_target(op):
        return op
    used = {op.code.variables.get(name) for s in op.statements for name in s.names} - op.writes
    if used & context.changing or context.layouts[op.synapses.name].sources is None:
        return op
    return _times_count(op, "_finite(increment)")


def _times_count(op: Operation, factor: str) -> Operation:
    statements = [
        replace(s, value=parse(f"{s.target} + _count * {factor}", increment=s.increment))
        if s.increments
        else s
        for s in op.statements
    ]
    return replace(op, statements=statements, by_count=True)


def add_inputs(scope: Scope, op: Operation, spikes: str) -> None:
    """Add a counted pathway to a pass over its targets."""
    context, name = scope.context, op.synapses.name
    layout, memory = context.layouts[name], context.memory
    word = mask_dtype()

    def table() -> Any:
        return layout.sources

    depth = table().depth
    blocks = words(len(op.group)) * CHUNKS_PER_WORD * depth or None
    places = memory.add(f"{name}_words", "uint32", lambda: table().words, length=blocks)
    masks = memory.add(
        f"{name}_sources", word, lambda: table().masks, length=blocks and blocks * WIDTH
    )
    total, count = context.fresh("total"), context.fresh("count")

    def inputs(block: str) -> str:
        few = table().few_words
        place = f"int64({places}[{block}])" if few is None else f"{few:#x} >> 4 * ({block}) & 15"
        return f"bits_in_common({spikes}, {place}, {masks}, {block})"

    if depth:
        lines = [f"{total} = " + " + ".join(inputs(f"chunk * {depth} + {k}") for k in range(depth))]
    else:
        starts = memory.add(f"{name}_first_blocks", "int64", lambda: table().starts)
        four = " + ".join(inputs(f"block + {k}") for k in range(MAX_UNROLLED_DEPTH))
        lines = [
            f"{total}, block = splat({word}(0)), {starts}[chunk]",
            f"while block != {starts}[chunk + 1]:",
            f"    {total} = {four} + {total}",
            f"    block += {MAX_UNROLLED_DEPTH}",
        ]
    lines.append(f"{count} = cast({total}, {scope.real})")
    if context.clocks_that_set(op.reads):  # A gate, which may have switched it off.
        is_on = scope.run(_is_on(context, op))["_on"]
        lines = [f"{count} = splat({scope.real}(0))", f"if {is_on.bits}:", *indented(lines)]
    scope.lines += lines
    scope.run(op, known={"_count": Value(count, scope.real, wide=True)})


def _is_on(context: Context, op: Operation) -> Operation:
    """An operation that finds the targets on which a counted pathway has any effect."""
    tests = [
        parse("x != 0", x=substitute(s.increment, {"_count": parse("1")}))
        for s in op.statements
        if s.increments
    ]
    test = Statement("_on", ast.BoolOp(ast.Or(), tests))
    statements = [*(s for s in op.statements if not s.increments), test]
    return context.written_once.setdefault((op, "on"), replace(op, statements=statements))


def tally(context: Context, op: Operation) -> list[str]:
    """Note each step's spikes. After the stretch, count them, and run the reset for them all."""
    size, memory = len(op.group), context.memory
    raster = memory.blank(context.fresh("raster"), "int64", words(size) * RASTER_ROW)
    counts = memory.for_each_neuron(context.fresh("counts"), "int32", size)
    scope = Scope(context, own=CHUNK)
    count = Value(f"cast({CHUNK.load(counts)}, int64)", "int64", wide=True)
    scope.run(_times_count(op, "increment"), known={"_count": count})
    each_word = f"for w in range({words(size)}):"
    if context.period(op.runner.clock) > 1:  # Between its ticks, nothing is noted.
        context.prepared += [f"for n in range({words(size) * RASTER_ROW}):", f"    {raster}[n] = 0"]
    context.afterwards += [
        each_word,
        f"    count_spikes({raster}, w * {RASTER_ROW}, end - begin, {counts}, w * {WORD})",
        *each_chunk(size, scope.finish()),
    ]
    events = memory.events(op.events)
    return [each_word, f"    {raster}[w * {RASTER_ROW} + step - begin] = {events}[w]"]
