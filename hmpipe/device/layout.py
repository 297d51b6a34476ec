"""Where each synapse's variables live, and the tables that lead from a spike to its synapses.

Dense wiring is stored as blocks: a block holds one source neuron's synapses onto 16 adjacent
targets, with a bit mask of those that exist, so that a spike updates 16 targets at once. Sparse
wiring, and wiring with several synapses for one pair, keeps Brian2's own order.
"""

from typing import Any

import numpy as np
from brian2 import Subgroup

from hmpipe.device.lanes import WIDTH
from hmpipe.device.sources import MAX_UNROLLED_DEPTH, Sources, sources_if_cheaper

WORD = 64
ROWS_PER_WORD = WORD + 1  # the last is empty, and is where a padding event leads
MIN_SYNAPSES_PER_BLOCK = 1.2
MAX_PADDING = 12


class Layout:
    blocked: bool
    depth: int  # blocks in every row, or 0 where rows differ
    size: int
    slots: np.ndarray  # of each synapse
    sources: Sources | None  # where it pays to count each target's inputs

    def __init__(self, synapses: Any, may_block: bool, may_count: bool) -> None:
        self.synapses = synapses
        self._may_block, self._may_count = may_block, may_count
        self._ends: dict[str, np.ndarray] = {}
        self._lists: dict[tuple[str, bool], tuple[np.ndarray, np.ndarray]] = {}
        self._sizes = {"pre": synapses.source.stop, "post": synapses.target.stop}
        self.refresh()

    @property
    def shape(self) -> tuple[bool, int, int | None]:
        """All that the generated source depends on."""
        return self.blocked, self.depth, self.sources.depth if self.sources else None

    def refresh(self) -> None:
        """Follow any change of wiring."""
        ends = {s: self.synapses.variables[f"_synaptic_{s}"].get_value() for s in ("pre", "post")}
        if self._ends and all(np.array_equal(ends[s], self._ends[s]) for s in ends):
            return
        self._ends = {side: values.astype(np.int64) for side, values in ends.items()}
        self._lists = {}
        self.blocked, self.depth = False, 0
        self.size = len(ends["pre"])
        self.slots = np.arange(self.size)
        if self._may_block and self.size:
            self._block(self._ends["pre"], self._ends["post"])
        self.sources = None
        if self._may_count and self.size:
            target, dt_s = self.synapses.target, float(self.synapses.source.clock.dt_)
            size = len(target.source if isinstance(target, Subgroup) else target)
            self.sources = sources_if_cheaper(self._ends["pre"], self._ends["post"], size, dt_s)

    def _block(self, pre: np.ndarray, post: np.ndarray) -> None:
        chunks = self._sizes["post"] // WIDTH + 1
        n_rows = -(-self._sizes["pre"] // WORD) * ROWS_PER_WORD
        rows = pre + pre // WORD
        keys, block = np.unique(rows * chunks + post // WIDTH, return_inverse=True)
        places = block * WIDTH + post % WIDTH
        if len(pre) < MIN_SYNAPSES_PER_BLOCK * len(keys) or np.bincount(places).max() > 1:
            return
        per_row = np.bincount(keys // chunks, minlength=n_rows)
        self.row_starts = np.concatenate([[0], np.cumsum(per_row)])
        position, n_blocks = np.arange(len(keys)), len(keys)
        if per_row.max() <= MAX_UNROLLED_DEPTH:
            self.depth = int(per_row.max())
            position += keys // chunks * self.depth - self.row_starts[keys // chunks]
            n_blocks = n_rows * self.depth
        self.blocked, self.size = True, n_blocks * WIDTH
        self.slots = position[block] * WIDTH + post % WIDTH
        # Empty blocks rewrite targets unchanged. Spread out, they do not wait for each other.
        self.block_targets = np.arange(n_blocks) % max(chunks - 1, 1) * WIDTH
        self.block_targets[position] = keys % chunks * WIDTH
        present = np.zeros(self.size, bool)
        present[self.slots] = True
        self.block_masks = np.packbits(present, bitorder="little").view(np.uint16)

    def pack(self, values: np.ndarray) -> np.ndarray:
        if not self.blocked:
            return values
        packed = np.zeros(self.size, values.dtype)
        packed[self.slots] = values
        return packed

    def lists(self, side: str, may_pad: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each neuron's start in a list, and that list: slot, far neuron, slot, far neuron...

        Short lists are padded to one length, which the CPU can predict, with slots of no synapse.
        """
        if (side, may_pad) not in self._lists:
            near, far = self._ends[side], self._ends["pre" if side == "post" else "post"]
            order = np.argsort(near, kind="stable")
            starts = np.searchsorted(near[order], np.arange(self._sizes[side] + 1))
            entries = np.stack([self.slots[order], far[order]], axis=1)
            longest = np.diff(starts).max()
            if may_pad and self.depth and longest <= len(near) / self._sizes[side] + MAX_PADDING:
                padded = np.zeros((self._sizes[side], longest, 2), np.int64)
                padded[..., 0] = self.size - 1 - np.arange(longest) % WIDTH
                padded[near[order], np.arange(len(near)) - starts[near[order]]] = entries
                starts, entries = np.arange(len(starts)) * longest, padded
            self._lists[side, may_pad] = starts, entries.ravel().astype(np.uint32)
        return self._lists[side, may_pad]

    def lists_by_delay(self, side: str, delays: np.ndarray) -> tuple[np.ndarray, ...]:
        """As ``lists``, with each neuron's shortest delay first, and those delays."""
        near, far = self._ends[side], self._ends["pre" if side == "post" else "post"]
        order = np.lexsort((delays, near))
        starts = np.searchsorted(near[order], np.arange(self._sizes[side] + 1))
        return starts, np.stack([self.slots[order], far[order]], axis=1).ravel(), delays[order]
