"""Draw the spikes of Poisson neurons ahead of time: a number for each spike, and not for each step."""

import ast

from brian2 import DEFAULT_FUNCTIONS

from hmpipe.device.clocks import LONGEST_STRETCH, RASTER_ROW
from hmpipe.device.context import Context, indented
from hmpipe.device.lanes import WIDTH
from hmpipe.device.memory import CHUNKS_PER_WORD, words
from hmpipe.device.operations import Operation, Statement, clock_of
from hmpipe.device.scope import CHUNK, Scope, each_chunk

FEWEST_STEPS_AHEAD = 50
MOST_NEURONS = 1 << 16  # whose raster takes 8 MB


def _chance(context: Context, op: Operation) -> Operation | None:
    """For a threshold ``rand() < p`` with a steady p, the operation that computes p."""
    match op.statements[-1]:
        case Statement(
            target="_cond",
            value=ast.Compare(left=ast.Call(func=ast.Name(id="rand")), ops=[ast.Lt()]) as test,
        ) if op.code.variables["rand"] is DEFAULT_FUNCTIONS["rand"]:
            chance = op.part([*op.statements[:-1], Statement("_chance", test.comparators[0])])
        case _:
            return None
    if chance.is_random or any(v in context.changing or clock_of(v) for v in chance.reads):
        return None
    periods = map(context.period, context.clocks_that_set(chance.reads))
    return chance if all(period >= FEWEST_STEPS_AHEAD for period in periods) else None


def drawn_ahead(context: Context, op: Operation) -> tuple[str, str] | None:
    """If a threshold's spikes can be drawn ahead: their raster, and the place in it of word ``w``.

    They are drawn up to the next step at which the rates may change. That need not be the end of
    the stretch, so that a monitor changes no noise.
    """
    size, memory = len(op.group), context.memory
    suits = op.kind == "threshold" and context.period(op.runner.clock) == 1 and size <= MOST_NEURONS
    if not suits or not (chance := _chance(context, op)):
        return None
    raster, _ = memory.scratch(f"{op.name}_raster", words(size) * RASTER_ROW)
    span, held = memory.scratch(f"{op.name}_drawn", 2)
    memory.cleared_for_each_run.append(held)
    scope = Scope(context, own=CHUNK)
    scope.rearranged(chance, by_element=False)
    value = scope.run(chance)["_chance"].to(context.real, wide=True)
    row = f"chunk // {CHUNKS_PER_WORD} * {RASTER_ROW}"
    bit = f"chunk % {CHUNKS_PER_WORD} * {WIDTH}"
    draw = f"draw_spikes({raster}, {row}, {bit}, {span}[1] - step, {value}, random_state, {context.real})"
    ticks = map(context.next_tick, context.clocks_that_set(chance.reads))
    refill = [
        f"{span}[0], {span}[1] = step, step + {LONGEST_STRETCH}",
        *(f"{span}[1] = min({span}[1], {tick})" for tick in ticks),
        f"for n in range({words(size) * RASTER_ROW}):",
        f"    {raster}[n] = 0",
        *each_chunk(size, [*scope.lines, draw]),
    ]
    first = context.fresh("first")
    context.prepared += [
        f"if step >= {span}[1]:",
        *indented(refill),
        f"{first}, end = {span}[0], min(end, {span}[1])",
    ]
    return raster, f"(w * {RASTER_ROW} + step - {first})"
