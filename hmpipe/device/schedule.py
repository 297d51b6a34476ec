"""Fuse a step's operations into as few loops as their order allows."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from hmpipe.device.operations import Operation, clock_of

PER_EVENT = ("synapses", "reset", "spikemonitor")


@dataclass
class Stage:
    """Operations that share one loop: over a group's neurons, or over its events."""

    loop: str  # "neurons", "events" or "alone"
    key: Any
    operations: list[Operation]
    # Resets of the step before. As masked arithmetic on values already loaded, they are nearly free.
    late_resets: list[Operation] = field(default_factory=list)


def _is_elementwise(op: Operation) -> bool:
    """Whether it touches each neuron of a whole group and nothing else, so 16 can go at once."""
    if op.synapses is not None or op.code.owner.start != 0:
        return False
    size = len(op.code.owner)
    return not op.looks_up_by_element and all(
        (place == "own" and variable.size == size) or (place == "shared" and not written)
        for variable, place, written in op.accesses
    )


def _stage_of(op: Operation) -> Stage:
    if op.kind in ("stateupdate", "threshold") and _is_elementwise(op):
        return Stage("neurons", (op.code.owner.name, op.runner.clock.id), [op])
    if op.kind in PER_EVENT:
        own_queue = op.name if op.delayed else None
        return Stage("events", (op.events, op.event_range, op.runner.clock.id, own_queue), [op])
    return Stage("alone", op.name, [op])


def _commutes(op: Operation, stage: Stage) -> bool:
    return all(op.commutes_with(other) for other in stage.operations)


def fuse(operations: list[Operation]) -> list[Stage]:
    """Move each operation up into an earlier loop of its kind, where that changes no result."""
    stages: list[Stage] = []
    for op in operations:
        new = _stage_of(op)
        for stage in reversed(stages):
            same = (stage.loop, stage.key) == (new.loop, new.key)
            if same and (new.loop == "neurons" or _commutes(op, stage)):
                stage.operations.append(op)
                break
            if not _commutes(op, stage):
                stages.append(new)
                break
        else:
            stages.append(new)
    return stages


def _counters_apart(operations: list[Operation]) -> Iterator[Operation]:
    """Split off what a reset adds to variables that nothing else uses, such as a spike count.

    Such a sum is cheaper for each spike than for each neuron.
    """
    for op in operations:
        used = {v for other in operations if other is not op for v in other.reads | other.writes}
        counts = [
            statement
            for statement in op.statements
            if op.kind == "reset"
            and statement.increments
            and isinstance(statement.value.right, ast.Constant)  # type: ignore[attr-defined]
            and op.code.variables.get(statement.target) in op.only_adds - used
        ]
        rest = [statement for statement in op.statements if statement not in counts]
        yield from (op.part(counts), op.part(rest)) if counts and rest else (op,)


def fuse_step(operations: list[Operation]) -> list[Stage]:
    """As ``fuse``, with resets put off to the next step's pass over their neurons if possible."""
    late, operations = [], list(_counters_apart(operations))
    stages = fuse([op for op in operations if op.kind != "reset"])
    for position, op in enumerate(operations):
        home = next((s for s in stages if any(op.events in o.writes for o in s.operations)), None)
        if op.kind != "reset" or home is None or home.loop != "neurons":
            continue
        before = [other for stage in stages[: stages.index(home)] for other in stage.operations]
        if (
            _is_elementwise(op)
            and op.writes & {v for other in home.operations for v in other.reads}
            and not op.is_random
            and not any(clock_of(variable) for variable in op.reads)
            and all(op.commutes_with(other) for other in operations[position + 1 :] + before)
            and not any(op.events in other.reads for other in before)
            and all(other.runner.clock is op.runner.clock for other in operations)
        ):
            late.append(op)
    stages = fuse([op for op in operations if op not in late])
    for op in late:
        home = next(s for s in stages if any(op.events in o.writes for o in s.operations))
        home.late_resets.append(op)
    return stages
