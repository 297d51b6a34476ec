"""One short run of each circuit, to draw its wiring and its protocol from. Figures 4 and 5."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hmpipe.config.protocol import Protocol
from hmpipe.config.spec import RunSpec
from hmpipe.experiments import generative
from hmpipe.experiments.record import Drawer, Experiment, RunKind
from hmpipe.grid.cost import Cost, machine_cost
from hmpipe.grid.study import Study
from hmpipe.store.records import Series

if TYPE_CHECKING:
    from xarray import Dataset

    from hmpipe.experiments.trial import Trial


def series(study: Study) -> Iterator[Series]:
    if not study.spiking_rules:
        return
    first = {
        "rules": study.spiking_rules[:1],
        "datasets": study.config.datasets[:1],
        "seeds": study.config.seed_list[:1],
    }
    for found in generative.series(study.varied(first)):
        spec = found.spec.model_copy(update={"experiment": "diagrams", "protocol": Protocol()})
        yield found.model_copy(update={"role": "diagrams", "spec": spec})


def _cost(spec: RunSpec) -> Cost:
    return machine_cost(spec, 0, 0, 0)


def _simulate(trial: "Trial") -> "Dataset":
    from hmpipe.experiments.diagrams.simulate import run

    return run(trial)


def _drawer() -> Drawer:
    from hmpipe.experiments.diagrams.figures import DRAWER

    return DRAWER


EXPERIMENT = Experiment(
    name="diagrams",
    series=series,
    run_kind=RunKind(Protocol, _simulate, _cost),
    drawer=_drawer,
    in_scorecard=False,
)
