"""The targets that users name: the runs that each needs, and the files that it makes.

A target's tables come from ``hmpipe.analysis.<target>``, and its figures from the functions of
``hmpipe.figures.<target>``.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from hmpipe.config import builtin
from hmpipe.config.base import ConfigError
from hmpipe.config.root import suggestion
from hmpipe.grid import series as expand
from hmpipe.grid import sweeps
from hmpipe.grid.study import Study
from hmpipe.store.records import DrawnSeries, Series

PAPER_FIGURES = {
    ("bcm", "unimodal"): 7,
    ("stdpi", "unimodal"): 8,
    ("bcm", "bimodal"): 9,
    ("stdpi", "bimodal"): 10,
}


@dataclass(frozen=True)
class Figure:
    name: str  # of its files
    kind: str  # the function that makes its table, and the one that draws it
    about: dict[str, str] = field(default_factory=dict)  # the labels of the runs that it shows

    @property
    def title(self) -> str:
        number = re.match(r"fig0?(\d+)([a-d]*)_", self.name)
        head = (
            f"Figure {number[1]}{number[2].upper()}"
            if number
            else self.kind.replace("_", " ").capitalize()
        )
        return f"{head} ({', '.join(self.about.values())})"


Figures = Callable[[list[DrawnSeries]], Iterable[Figure]]


def _distinct(series: list[DrawnSeries], *labels: str) -> list[tuple[str, ...]]:
    return sorted({tuple(str(s.labels[label]) for label in labels) for s in series})


def _each_circuit(**kinds: str) -> Figures:
    return lambda series: (
        Figure(f"{prefix}{kind}_{circuit}", kind, {"circuit": circuit})
        for (circuit,) in _distinct(series, "circuit")
        for kind, prefix in kinds.items()
    )


def _generative_figures(series: list[DrawnSeries]) -> Iterator[Figure]:
    yield from _each_circuit(divergence="")(series)
    spiking = [s for s in series if s.labels["rule"] != builtin.COMPUTATIONAL]
    for circuit, rule, group in _distinct(spiking or series, "circuit", "rule", "group"):
        number = PAPER_FIGURES.get((rule, group))
        name = f"{f'fig{number:02}' if number else 'generative'}_{rule}_{group}_{circuit}"
        yield Figure(name, "distributions", {"circuit": circuit, "rule": rule, "group": group})


def _kernel_figures(series: list[DrawnSeries]) -> Iterator[Figure]:
    yield from _each_circuit(rules="fig03_")(series)
    yield from _each_circuit(kernel_shape="fig11_")([s for s in series if "extreme" in s.tags])


def _sweep_figures(series: list[DrawnSeries]) -> Iterator[Figure]:
    return (
        Figure(f"sweep_{name}", "sweep", {"sweep": name}) for (name,) in _distinct(series, "sweep")
    )


@dataclass(frozen=True)
class Target:
    expand: Callable[[Study], Iterable[Series]]
    figures: Figures
    has_run_table: bool = True  # tables/<target>_runs.csv
    shows_gaps: bool = False  # whether it is drawn without the runs that failed


TARGETS = {
    "generative": Target(expand.generative, _generative_figures),
    "delta_rule": Target(expand.delta_rule, _each_circuit(delta_rule="fig06_")),
    "kernels": Target(expand.kernels, _kernel_figures),
    "tau2": Target(expand.tau2, _each_circuit(tau2="fig12_")),
    "decoding": Target(expand.decoding, _each_circuit(decoding="fig13abc_")),
    "sleep": Target(expand.sleep, _each_circuit(sleep="fig13d_")),
    "reward": Target(expand.reward, _each_circuit(reward="fig14_")),
    "sample_duration": Target(expand.sample_duration, _each_circuit(sample_duration="")),
    "diagrams": Target(expand.diagrams, _each_circuit(circuit="fig04_", protocol="fig05_"), False),
    "sweeps": Target(sweeps.sweeps, _sweep_figures, shows_gaps=True),
    "ablation": Target(sweeps.ablation, _each_circuit(ablation="")),
}
SCORED = (
    "generative",
    "delta_rule",
    "kernels",
    "tau2",
    "decoding",
    "sleep",
    "reward",
    "sample_duration",
)
SUMMARIES = ("scorecard", "report")


def needed_by(target: str, study: Study) -> tuple[str, ...]:
    """The targets with runs that a named target draws on."""
    if target in TARGETS:
        return (target,)
    if target == "scorecard":
        return SCORED
    if target not in ("report", "all"):
        raise ConfigError(
            f"There is no target '{target}'; {suggestion(target, [*TARGETS, *SUMMARIES, 'all'])}"
        )
    ablates = study.config.experiments.ablation.circuit in study.config.circuits
    return tuple(name for name in TARGETS if name != "ablation" or ablates)
