"""Read a prepared Brian2 network as a list of operations: statements, and what they touch.

Brian2's code generation is internal to it. This module is the one place that calls into it.
"""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from brian2 import Clock, Subgroup, Synapses, prefs
from brian2.codegen.translation import make_statements
from brian2.core.variables import ArrayVariable

TEMPLATES = {
    "stateupdate",
    "threshold",
    "reset",
    "synapses",
    "synapses_push_spikes",
    "summed_variable",
    "spikegenerator",
    "spikemonitor",
    "statemonitor",
    "ratemonitor",
}
RANDOM = "the random stream"


class UnsupportedFeatureError(NotImplementedError):
    """The network uses something that the fused device cannot run."""

    def __init__(self, feature: str, where: str) -> None:
        super().__init__(feature, where)

    def __str__(self) -> str:
        return "The fused device does not support {} (in '{}').".format(*self.args)


@dataclass(eq=False)
class AbstractCode:
    """Stands in for the code object of anything that runs in the time loop."""

    owner: Any
    template: str
    code: str
    variables: dict[str, Any]
    indices: dict[str, str]
    options: dict[str, Any]
    unconditional: set[str]
    # Brian2's own code object, for a single call between runs such as ``record_single_timestep``.
    with_numpy: Callable[[], Any]

    def __call__(self) -> Any:
        if self.template not in ("statemonitor", "stateupdate"):
            raise UnsupportedFeatureError(
                f"a '{self.template}' step outside a run", self.owner.name
            )
        return self.with_numpy()()

    def before_run(self) -> None:
        if self.template == "synapses_push_spikes":
            self.owner.initialise_queue()

    def after_run(self) -> None:
        pass


@dataclass(frozen=True)
class Statement:
    target: str
    value: ast.expr
    increments: bool = False
    only_if: str | None = None  # a temporary, without which the statement is skipped

    @property
    def names(self) -> set[str]:
        return names_in(self.value)

    @property
    def increment(self) -> ast.expr:
        """What a statement that increments adds to its target."""
        assert isinstance(self.value, ast.BinOp)
        subtracts = isinstance(self.value.op, ast.Sub)
        return ast.UnaryOp(ast.USub(), self.value.right) if subtracts else self.value.right


def names_in(node: ast.expr) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def parse(text: str, **parts: ast.expr) -> ast.expr:
    """An expression, with these parts in place of their names."""
    return substitute(ast.parse(text, mode="eval").body, parts)


def substitute(node: ast.expr, parts: dict[str, ast.expr]) -> ast.expr:
    if isinstance(node, ast.Name):
        return parts.get(node.id, node)
    return with_children(node, lambda child: substitute(child, parts))


def with_children(node: ast.expr, change: Callable[[ast.expr], ast.expr]) -> Any:
    """A copy of a node in which each operand has been changed."""

    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [changed(item) for item in value]
        return change(value) if isinstance(value, ast.expr) else value

    return type(node)(**{name: changed(value) for name, value in ast.iter_fields(node)})


@dataclass(eq=False)
class Operation:
    """One scheduled step of the network, such as a state update or a synaptic pathway."""

    runner: Any
    code: AbstractCode
    statements: list[Statement]
    reads: set[Any] = field(default_factory=set)
    writes: set[Any] = field(default_factory=set)
    only_adds: set[Any] = field(default_factory=set)
    accesses: set[tuple[Any, str, bool]] = field(default_factory=set)  # variable, place, written
    by_count: bool = False  # Its statements are for ``_count`` spikes at once.
    is_counter: bool = False  # It is a reset that adds whole numbers to what nothing else uses.

    @property
    def name(self) -> str:
        return str(self.runner.name)

    @property
    def kind(self) -> str:
        return self.code.template

    @property
    def synapses(self) -> Any:
        """The Synapses object whose elements this operation visits, if any."""
        owner = self.code.owner
        visited = owner.source if self.kind == "statemonitor" else owner
        return visited if isinstance(visited, Synapses) else None

    @property
    def neurons(self) -> Any:
        """The group or subgroup that it acts on. For a pathway, that of its targets."""
        return self.code.owner if self.synapses is None else self.synapses.target

    @property
    def group(self) -> Any:
        return whole_group(self.neurons)

    @property
    def reads_or_writes_synapses(self) -> bool:
        """Whether a pathway needs more of a synapse than the neurons at its ends."""
        ends = {self.synapses.variables[f"_synaptic_{side}"] for side in ("pre", "post")}
        named = {self.code.variables.get(name) for s in self.statements for name in s.names}
        return any(p == "own" and (v not in ends or v in named) for v, p, _ in self.accesses)

    @property
    def events(self) -> Any:
        """The event space that this operation fills or follows, if any."""
        if self.kind == "synapses":
            return self.runner.variables[self.runner.eventspace_name]
        if self.kind in ("spikegenerator", "ratemonitor"):
            return self.code.variables["_spikespace"]
        return self.code.options.get("eventspace_variable")

    @property
    def event_range(self) -> tuple[int, int]:
        source = self.runner.source if hasattr(self.runner, "source") else self.code.owner
        return source.start, source.stop

    @property
    def delayed(self) -> bool:
        return self.kind == "synapses" and self.runner.queue.longest > 0

    @property
    def is_random(self) -> bool:
        return RANDOM in self.writes

    def place(self, name: str) -> str:
        """Which element of an array is meant: shared, own, pre, post, or an index's name."""
        index = self.code.indices[name]
        if index == "0" or self.code.variables[name].scalar:
            return "shared"
        if index == "_idx" or (index == "_sub_idx" and self.kind == "stateupdate"):
            return "own"
        if self.synapses is not None:
            for side in ("pre", "post"):
                if self.code.variables[index] is self.synapses.variables[f"_synaptic_{side}"]:
                    return side
        return index

    def guard(self, name: str) -> str | None:
        """The flag without which a write to this variable is skipped (refractoriness)."""
        flag = getattr(self.code.variables[name], "conditional_write", None)
        return None if flag is None or flag.name in self.code.unconditional else str(flag.name)

    def part(self, statements: list[Statement]) -> "Operation":
        operation = Operation(self.runner, self.code, statements)
        _note_accesses(operation)
        return operation

    def commutes_with(self, other: "Operation") -> bool:
        clashes = self.writes & (other.reads | other.writes) | other.writes & self.reads
        return not clashes - (self.only_adds & other.only_adds)


def whole_group(neurons: Any) -> Any:
    return neurons.source if isinstance(neurons, Subgroup) else neurons


def clock_of(variable: Any) -> Any:
    """The clock whose time or step count this variable is, or None."""
    moving = isinstance(variable, ArrayVariable) and variable.name in ("t", "timestep")
    return variable.owner if moving and isinstance(variable.owner, Clock) else None


def operations(objects: list[Any]) -> list[Operation]:
    """The operations of objects on which ``before_run`` was called, in their order."""
    found = []
    for obj in objects:
        code = getattr(obj, "codeobj", None)
        if obj.active and isinstance(code, AbstractCode):
            operation = Operation(obj, code, list(_statements(code)))
            _note_accesses(operation)
            found.append(operation)
    return found


def _statements(code: AbstractCode) -> Iterator[Statement]:
    scalar, vector = make_statements(code.code, code.variables, prefs.core.default_float_dtype)
    for line in scalar + vector:
        text = str(line.expr).strip()
        if line.inplace:
            text = f"{line.var} {line.op[:-1]} ({text})"
        yield Statement(line.var, parse(text), line.op in ("+=", "-="))
    if code.template == "threshold" and code.options["_uses_refractory"]:
        yield Statement("not_refractory", parse("False"), only_if="_cond")
        yield Statement("lastspike", parse("t"), only_if="_cond")


def _note_accesses(op: Operation) -> None:
    variables = op.code.variables
    not_additive: set[Any] = set()

    def note(name: str, written: bool = False, additive: bool = False) -> None:
        variable = variables.get(name)
        if getattr(variable, "auto_vectorise", False):
            op.writes.add(RANDOM)
        if not isinstance(variable, ArrayVariable):
            return
        place = op.place(name)
        (op.writes if written else op.reads).add(variable)
        op.accesses.add((variable, place, written))
        (op.only_adds if additive else not_additive).add(variable)
        if place not in ("own", "shared"):
            note(op.code.indices[name])
        if written and (guard := op.guard(name)):
            note(guard)

    for statement in op.statements:
        note(statement.target, written=True, additive=statement.increments)
        for name in names_in(statement.increment if statement.increments else statement.value):
            note(name)
    op.only_adds -= not_additive
    if op.events is not None:
        (op.writes if op.kind in ("threshold", "spikegenerator") else op.reads).add(op.events)
    if op.kind == "summed_variable":
        target, index = op.code.options["_target_var"], op.code.options["_index_var"]
        op.writes.add(target)
        op.accesses |= {(target, "summed", True), (index, "own", False)}
    if op.kind == "spikegenerator":
        op.writes.add(variables["_lastindex"])
    if op.kind == "spikemonitor":
        op.writes.add(variables["count"])


def dtype_name(variable: Any) -> str:
    """The type in which the loop stores a variable."""
    name = np.dtype(variable.dtype).name
    return "uint8" if name == "bool" else name
