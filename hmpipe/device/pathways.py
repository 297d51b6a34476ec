"""What one ``neuron``'s spike does at its synapses: by blocks, by tiles, or one by one."""

from collections.abc import Callable

from hmpipe.device.context import Context, indented
from hmpipe.device.cpu import has
from hmpipe.device.expressions import Value
from hmpipe.device.lanes import TILE, WIDTH
from hmpipe.device.layout import Layout, Lists
from hmpipe.device.operations import Operation
from hmpipe.device.scope import Place, Scope
from hmpipe.device.spikes import Queue

FIRST_COLUMN = 0x1111  # the bits of a tile's first target


def suits_lanes(op: Operation, side: str) -> bool:
    """Whether it is a pathway from this side that can treat many synapses at once.

    The result must be that of one after another. Within a tile, four synapses share a neuron.
    """
    if op.kind != "synapses" or op.runner.prepost != side:
        return False
    writable = ("own", "post") if side == "pre" else ("own",)
    return all(
        place in writable or (place in ("pre", "post", "shared") and variable not in op.writes)
        for variable, place, _ in op.accesses
    )


def deliver(context: Context, op: Operation) -> list[str]:
    layout = context.layouts[op.synapses.name]
    if layout.height and suits_lanes(op, "pre"):
        return _by_blocks(context, op, layout)
    if layout.height == TILE and suits_lanes(op, "post"):
        return _by_tiles(context, op, layout)
    starts, once, body = _one_synapse(context, op, lambda: layout.lists(op.runner.prepost))
    return [*once, f"for n in range({starts}[neuron], {starts}[neuron + 1]):", *indented(body)]


def deliver_by_delay(context: Context, op: Operation) -> list[str]:
    """A whole step of a pathway whose synapses differ in their delays."""
    layout = context.layouts[op.synapses.name]
    lists, steps = layout.lists_by_delay(op.runner.prepost, op.runner.queue.steps)
    delays = context.memory.add(f"{op.name}_delays", "int32", lambda: steps)
    starts, once, body = _one_synapse(context, op, lambda: lists)
    return Queue(context, op).after_each_delay(starts, delays, once, body)


def _masked(scope: Scope, op: Operation, exists: str) -> list[str]:
    mask = scope.keep(Value(exists, "boolean", wide=True), "exists")
    scope.run(op)
    return indented(scope.finish(only_where=mask))


def _plane(context: Context, op: Operation, layout: Layout) -> str:
    if layout.depth:
        return str(layout.plane)
    plane = context.memory.parameter(f"{op.synapses.name}_plane", "int64", lambda: layout.plane)
    return context.hoist(plane, "plane")


def _by_blocks(context: Context, op: Operation, layout: Layout) -> list[str]:
    memory, name, height = context.memory, op.synapses.name, layout.height
    rows = layout.size // WIDTH if layout.depth else None
    masks = memory.add(f"{name}_masks", "uint16", lambda: layout.row_masks, length=rows)
    targets = memory.add(f"{name}_targets", "uint32", lambda: layout.block_targets, length=rows)
    once = [f"band = neuron >> {height.bit_length() - 1}"]
    row, own = "block", Place(f"block * {WIDTH}", wide=True)
    if height == TILE:
        row = f"block * {TILE} + (neuron & {TILE - 1})"
        tile = f"block * {TILE}"
        if not layout.depth:
            tile = (
                f"int64({memory.add(f'{name}_tiles', 'uint32', lambda: layout.first_tiles)}[block])"
            )
        first = f"{tile} * {WIDTH} + (neuron & {TILE - 1}) * {TILE}"
        own = Place(f"{first}, {_plane(context, op, layout)} * {WIDTH}", True, "_row")
    scope = Scope(context, pre=Place("neuron", lines=once), own=own, post=Place("target", True))
    scope.lines.append(f"target = int64({targets}[block])")
    body = _masked(scope, op, f"load_mask({masks}, {row})")
    if layout.depth:
        loop = [f"for k in range({layout.depth}):", f"    block = band * {layout.depth} + k"]
    else:
        starts = memory.add(f"{name}_bands", "int64", lambda: layout.band_starts)
        loop = [f"for block in range({starts}[band], {starts}[band + 1]):"]
    return [*once, *loop, *body]


def _by_tiles(context: Context, op: Operation, layout: Layout) -> list[str]:
    memory, name, count = context.memory, op.synapses.name, layout.tiles_per_target
    length = layout.size // WIDTH if layout.depth else None
    masks = memory.add(f"{name}_tile_masks", "uint16", lambda: layout.tile_masks, length=length)
    bands = memory.add(f"{name}_firsts", "uint32", lambda: layout.first_sources, length=length)
    chunk = f"(neuron >> {WIDTH.bit_length() - 1})"
    once = [f"column = {FIRST_COLUMN:#x} << (neuron & {TILE - 1})"]
    scope = Scope(
        context,
        pre=Place("source", True, "_band"),
        own=Place(f"tile * {WIDTH}", wide=True),
        post=Place("neuron", lines=once),
    )
    first = "n"
    if layout.depth:
        tiles = memory.add(
            f"{name}_column_tiles", "uint32", lambda: layout.column_tiles, length=length
        )
        first = f"int64({tiles}[n])"
    scope.lines += [
        f"tile = (neuron & {WIDTH - 1}) // {TILE} * {_plane(context, op, layout)} + {first}",
        f"source = int64({bands}[n])",
    ]
    exists = f"mask_of({masks}[tile] & column)"
    if has("avx512f"):  # It has registers for masks.
        exists = f"(load_mask({masks}, tile) & mask_of(column))"
    body = _masked(scope, op, exists)
    if count:
        loop = [f"for k in range({count}):", f"    n = {chunk} * {count} + k"]
    else:
        starts = memory.add(f"{name}_columns", "int64", lambda: layout.column_starts)
        loop = [f"for n in range({starts}[{chunk}], {starts}[{chunk} + 1]):"]
    return [*once, *loop, *body]


def _one_synapse(
    context: Context, op: Operation, lists: Callable[[], Lists]
) -> tuple[str, list[str], list[str]]:
    """The starts of the lists, what is done once for a neuron, and what for entry ``n``."""
    memory, near = context.memory, op.runner.prepost
    once: list[str] = []
    ends = {near: Place("neuron", lines=once), "post" if near == "pre" else "pre": Place("far")}
    scope = Scope(context, None, own=Place("slot"), **ends)
    far = memory.add(f"{op.name}_far", "uint32", lambda: lists().far)
    scope.lines.append(f"far = int64({far}[n])")
    if op.reads_or_writes_synapses:
        slots = memory.add(f"{op.name}_slots", "uint32", lambda: lists().slots)
        scope.lines.append(f"slot = int64({slots}[n])")
    scope.run(op)
    return memory.add(f"{op.name}_starts", "int64", lambda: lists().starts), once, scope.finish()
