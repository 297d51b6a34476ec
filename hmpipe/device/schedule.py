"""Fuse a step's operations into as few loops as their order allows."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from hmpipe.device.operations import Operation, clock_of

PER_EVENT = ("synapses", "reset", "spikemonitor")
MOST_TALLIED = 1024  # neurons. In larger groups a loop over the spikes is cheap enough.


@dataclass(eq=False)
class Stage:
    """Operations that share one loop: over a group's neurons, or over its events."""

    loop: str  # "neurons", "events", "tally" or "alone"
    key: Any
    operations: list[Operation]
    # Resets and inputs of the step before. On values already loaded, they are nearly free.
    late: list[Operation] = field(default_factory=list)


def _is_elementwise(op: Operation) -> bool:
    """Whether it touches neurons of one group, each by itself, so that 16 can go at once."""
    if op.synapses is not None:
        return op.by_count
    return all(
        (place == "own" and variable.size == len(op.group)) or (place == "shared" and not written)
        for variable, place, written in op.accesses
    )


def _pass_of(op: Operation) -> Any:
    span = (0, len(op.group)) if op.by_count else (op.neurons.start, op.neurons.stop)
    return op.group.name, span, op.runner.clock.id


def _stage_of(op: Operation) -> Stage:
    if op.kind in ("stateupdate", "threshold", "synapses") and _is_elementwise(op):
        return Stage("neurons", _pass_of(op), [op])
    if op.is_counter:
        return Stage("tally", op, [op])
    if op.kind in PER_EVENT:
        own_queue = op.name if op.delayed else None
        return Stage("events", (op.events, op.event_range, op.runner.clock.id, own_queue), [op])
    return Stage("alone", op.name, [op])


def _commutes(op: Operation, others: list[Operation]) -> bool:
    return all(op.commutes_with(other) for other in others)


def _resets_within(op: Operation, stage: Stage) -> bool:
    """Whether it is a reset that can be masked arithmetic in the pass that finds its spikes."""
    return (
        op.kind == "reset"
        and not op.is_counter
        and stage.loop == "neurons"
        and stage.key == _pass_of(op)
        and any(op.events in other.writes for other in stage.operations)
        and any(op.writes & other.reads for other in stage.operations)
        and _is_elementwise(op)
        and not op.is_random
    )


def _joins(op: Operation, new: Stage, stage: Stage) -> bool:
    if (stage.loop, stage.key) != (new.loop, new.key):
        return _resets_within(op, stage)
    if new.loop != "neurons":
        return _commutes(op, stage.operations)
    # A pathway needs the spikes of all neurons, so it cannot share a pass with their threshold.
    both = [op, *stage.operations]
    return not any(a.by_count and a.events in b.writes for a in both for b in both)


def fuse(operations: list[Operation]) -> list[Stage]:
    """Move each operation up into an earlier loop, where that changes no result."""
    stages: list[Stage] = []
    for op in operations:
        new, within_reach = _stage_of(op), []
        for stage in reversed(stages):
            within_reach.append(stage)
            if not _commutes(op, stage.operations):
                break
        homes = [stage for stage in within_reach if _joins(op, new, stage)]
        if homes:
            max(homes, key=lambda stage: stage.loop == "neurons").operations.append(op)
        else:
            stages.append(new)
    return stages


def _counters_apart(operations: list[Operation]) -> Iterator[Operation]:
    """Split off what a reset adds to variables that nothing else uses, such as a spike count."""
    for op in operations:
        used = {v for other in operations if other is not op for v in other.reads | other.writes}
        counts = [
            statement
            for statement in op.statements
            if op.kind == "reset"
            and len(op.group) <= MOST_TALLIED
            and _is_elementwise(op)
            and statement.increments
            and isinstance(statement.increment, ast.Constant)
            and isinstance(statement.increment.value, int)
            and op.code.variables.get(statement.target) in op.only_adds - used
        ]
        rest = [statement for statement in op.statements if statement not in counts]
        if counts:
            yield replace(op.part(counts), is_counter=True)
        if rest or not counts:
            yield op.part(rest) if counts else op


def _home(op: Operation, stages: list[Stage]) -> Stage | None:
    """The pass that could take this operation at the next step, before its own."""
    if op.by_count:
        return next((s for s in stages if (s.loop, s.key) == ("neurons", _pass_of(op))), None)
    return next((stage for stage in stages if _resets_within(op, stage)), None)


def _off_the_step(op: Operation) -> Operation:
    """A late operation follows a copy of its spikes, so new ones do not disturb it."""
    return replace(op, reads=op.reads - {op.events})


def _can_wait(
    op: Operation, stages: list[Stage], later: list[Operation], late: list[Operation]
) -> bool:
    home = _home(op, stages)
    if home is None or any(clock_of(variable) for variable in op.reads):
        return False
    earlier = [other for stage in stages[: stages.index(home)] for other in stage.operations]
    # Late operations keep their order only within one pass.
    passed = [other for other in later if other not in late or _home(other, stages) is not home]
    return _commutes(op, passed) and _commutes(_off_the_step(op), earlier)


def _interleave(stages: list[Stage]) -> None:
    """Put off a pass until just before a loop over events, where nothing needs it sooner.

    The CPU cannot predict how long such a loop is. It finds out while it works through the pass.
    """
    for loop in [b for a, b in pairwise(stages) if a.loop == b.loop == "events"]:
        position = stages.index(loop)
        for k in reversed(range(position - 1)):
            moved, between = stages[k], stages[k + 1 : position]
            others = [op for stage in between for op in stage.late + stage.operations]
            if (
                moved.loop == between[0].loop == "neurons"
                and any(op.kind == "stateupdate" for op in moved.operations)
                and all(_commutes(op, others) for op in moved.late + moved.operations)
            ):
                stages.insert(position - 1, stages.pop(k))
                break


def fuse_step(operations: list[Operation]) -> list[Stage]:
    """As ``fuse``, with resets and counted inputs put off to the next step's passes if possible."""
    one_clock = len({op.runner.clock.id for op in operations}) == 1
    operations = list(_counters_apart(operations))
    apart = [op for stage in fuse(operations) if stage.loop == "events" for op in stage.operations]
    late = [op for op in operations if one_clock and (op.by_count or op in apart)]
    while True:
        stages = fuse([op for op in operations if op not in late])
        waiting = [
            op
            for k, op in enumerate(operations)
            if op in late and _can_wait(op, stages, operations[k:], late)
        ]
        if waiting == late:
            break
        late = waiting
    for stage in stages:
        stage.late = [_off_the_step(op) for op in late if _home(op, stages) is stage]
    _interleave(stages)
    return stages
