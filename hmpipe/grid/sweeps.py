"""Series that repeat an experiment over changes to the config: users' sweeps, and the ablation."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

from hmpipe.config.base import ConfigError
from hmpipe.config.root import Sweep
from hmpipe.grid import series as expand
from hmpipe.grid.identity import series_key
from hmpipe.grid.study import Study
from hmpipe.store.records import Series

MAX_POINTS = 1000
NOT_PART_OF_A_RUN = ("results_dir", "sweeps", "cluster", "analysis")


def _normalised(study: Study, key: str) -> Any:
    """A key's value after validation, so that 20, 20.0 and "2e1" are one point."""
    config = study.config
    value: Any = config.model_dump(mode="json")
    value["circuit"] = value["circuit_definitions"][config.circuits[0]]
    for part in key.split("."):
        value = value[part]
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return str(value) if isinstance(value, dict) else value


def _sweep(study: Study, name: str, sweep: Sweep) -> Iterator[Series]:
    for key in (*sweep.vary, *sweep.fixed):
        if key.split(".")[0] in NOT_PART_OF_A_RUN:
            raise ConfigError(f"'{key}' does not change a run; remove it")
    if math.prod(map(len, sweep.vary.values())) > MAX_POINTS:
        raise ConfigError(f"vary makes more than {MAX_POINTS} points; use fewer values")
    make: Callable[[Study], Iterator[Series]] = getattr(expand, sweep.experiment)
    seen, runs = [], set()
    for values in itertools.product(*sweep.vary.values()):
        point = study.varied({**sweep.fixed, **dict(zip(sweep.vary, values, strict=True))})
        setting = {key: _normalised(point, key) for key in sweep.vary}
        if setting in seen:
            raise ConfigError(f"vary lists {setting} twice; remove one")
        seen.append(setting)
        found = [s for s in make(point) if s.role != "delta_rule" or sweep.experiment == s.role]
        runs.add(frozenset((series_key(series.spec), series.seeds) for series in found))
        yield from (
            series.labelled(sweep=name).model_copy(update={"point": setting}) for series in found
        )
    if not all(runs):
        raise ConfigError(f"{sweep.experiment} has no runs for these rules; select another rule")
    if len(runs) == 1 < len(seen):
        raise ConfigError(
            f"{', '.join(sweep.vary)} changes no selected run of {sweep.experiment}; check the key"
        )


def sweeps(study: Study) -> Iterator[Series]:
    for name, sweep in study.config.sweeps.items():
        try:
            yield from _sweep(study, name, sweep)
        except ConfigError as error:
            raise ConfigError(f"sweeps.{name}: {error}") from None


def ablation(study: Study) -> Iterator[Series]:
    """The circuit whole, without each of its mechanisms in turn, and without any."""
    config, protocol = study.config, study.config.experiments.ablation
    if not study.spiking_rules:
        return
    circuit, paper = (config.circuit_definitions[name] for name in (protocol.circuit, "paper"))
    switches = {
        f"no {name}": {f"circuit.mechanisms.{name}": False} for name, on in circuit.mechanisms if on
    }
    variants: dict[str, dict[str, Any]] = {"whole": {}, **switches}
    if circuit.pool_size != paper.pool_size:
        variants[f"pools of {paper.pool_size}"] = {"circuit.pool_size": paper.pool_size}
    variants["no mechanism"] = {key: False for change in switches.values() for key in change}
    common = {
        "circuits": [protocol.circuit],
        "rules": study.spiking_rules,
        "datasets": protocol.datasets,
        "seeds": config.seed_list[: protocol.most_seeds],
    }
    for variant, changes in variants.items():
        point = study.varied(common | changes)
        for series in (*expand.generative(point), *expand.decoding(point)):
            yield series.labelled(variant=variant.replace("_", " "))
