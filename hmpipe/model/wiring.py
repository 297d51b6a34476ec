"""Which pools project to which, and the random synapses of one network.

A projection has a fixed number of synapses, p × pool size², placed at random. So neurons differ in
how many inputs they get, and may get none.
"""

from dataclasses import dataclass

import numpy as np

from hmpipe.config.circuit import ConnectionProbability

WIRING_STREAM = 0
POOLS = "TBMOEI"  # target, bias, mismatch, output, excitatory and inhibitory
WITHIN_UNIT = ("TM", "TO", "MO", "TE", "TI", "OE", "OI")
BETWEEN_LAYERS = ("EM", "IM")
PLASTIC = ("IM", "BM")
PROJECTIONS = (*WITHIN_UNIT, *BETWEEN_LAYERS, "BM")
Wiring = dict[str, tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Architecture:
    """Sensory units come first. With no hidden ones, a single unit has Poisson E and I inputs."""

    sensory: int
    hidden: int
    pool_size: int
    probability: ConnectionProbability

    @property
    def units(self) -> int:
        return self.sensory + self.hidden

    @property
    def isolated(self) -> bool:
        return self.hidden == 0

    @property
    def projections(self) -> tuple[str, ...]:
        return tuple(p for p in PROJECTIONS if not (self.isolated and p[1] in "EI"))

    def unit_pairs(self, projection: str) -> list[tuple[int, int]]:
        units = range(self.units)
        if projection not in BETWEEN_LAYERS or self.isolated:
            return [(unit, unit) for unit in units]
        return [(a, b) for a in units for b in units if (a < self.sensory) != (b < self.sensory)]

    def synapses_per_pair(self, projection: str) -> int:
        p = self.probability
        chance = p.within_unit if projection in WITHIN_UNIT else p.between_layers
        return max(1, round(chance * self.pool_size**2))

    def mean_in_degree(self, projection: str) -> float:
        return self.synapses_per_pair(projection) / self.pool_size


def wire(architecture: Architecture, seed: int) -> Wiring:
    """Source and target neurons of each projection, in the order of its pairs of units."""
    size, wiring = architecture.pool_size, {}
    for projection in architecture.projections:
        rng = np.random.default_rng([seed, WIRING_STREAM, PROJECTIONS.index(projection)])
        pairs = np.array(architecture.unit_pairs(projection))
        count = architecture.synapses_per_pair(projection)
        pre, post = np.divmod([np.sort(rng.permutation(size**2)[:count]) for _ in pairs], size)
        wiring[projection] = (
            (pre + size * pairs[:, :1]).ravel(),
            (post + size * pairs[:, 1:]).ravel(),
        )
    return wiring
