"""Expand a study into the series of runs that each experiment needs."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from hmpipe.config import builtin
from hmpipe.config.base import ConfigError
from hmpipe.config.circuit import Training, Units
from hmpipe.config.data import Line, Mixture
from hmpipe.config.spec import ComputationalModel, Plasticity, RunSpec
from hmpipe.grid.study import Study
from hmpipe.store.records import UNTRAINED, Labels, Series


def _series(study: Study, experiment: str, labels: Labels, role: str = "", **fields: Any) -> Series:
    if isinstance(fields["model"], ComputationalModel):
        fields["training"] = None  # It counts phases, not time.
    spec = RunSpec(experiment=experiment, seed=0, **fields)
    return Series(
        role=role or experiment,
        labels=labels | {"tau2_ms": getattr(spec.model, "tau2_ms", None)},
        spec=spec,
        seeds=study.config.seed_list,
    )


def _conditions(study: Study, rules: Sequence[str]) -> Iterator[tuple[str, str, Labels]]:
    for circuit, rule in itertools.product(
        study.config.circuits, sorted(rules, key=builtin.COMPUTATIONAL.__ne__)
    ):
        yield circuit, rule, {"circuit": circuit, "rule": rule, "tau2_ms": None}


def generative(study: Study) -> Iterator[Series]:
    config = study.config
    for (circuit, rule, labels), dataset in itertools.product(
        _conditions(study, config.rules), config.datasets
    ):
        yield _series(
            study,
            "generative",
            {**labels, "dataset": dataset, "group": study.group(dataset)},
            model=study.model(circuit, rule),
            protocol=config.experiments.generative.model_dump(),
            training=config.training,
            data=study.dataset(dataset),
            prior=study.prior(dataset),
            prior_scale=study.prior_scale(circuit, rule),
        )


def untrained(series: Series) -> Series:
    """The same networks and test, with no training. They depend on nothing about learning."""
    spec, model = series.spec, series.spec.model
    changes: dict[str, Any] = {"data": None}
    if isinstance(model, ComputationalModel):
        changes["model"] = model.model_copy(update={"eta": 0.0, "phases": 2})
    else:
        changes["model"] = model.model_copy(update={"eta": (0.0, 0.0), "tau2_ms": None})
        assert spec.training is not None
        changes["training"] = Training(sample_ms=spec.training.sample_ms)
    if spec.experiment != "generative":
        changes["prior"] = Line()  # Recognition draws nothing from it.
    labels = {key: value for key, value in series.labels.items() if key not in ("dataset", "ratio")}
    return Series(
        role=UNTRAINED,
        labels=labels | {"tau2_ms": None},
        point=series.point,
        spec=spec.model_copy(update=changes),
        seeds=series.seeds,
    )


def with_untrained(trained: list[Series]) -> list[Series]:
    """Each series that is scored has a baseline."""
    blank = [untrained(s) for s in trained if s.role in ("generative", "decoding", "reward")]
    return trained + list({repr([s.spec.experiment, s.labels, s.point]): s for s in blank}.values())


def delta_rule(study: Study) -> Iterator[Series]:
    protocol = study.config.experiments.delta_rule
    for circuit, rule, labels in _conditions(study, study.spiking_rules):
        model = study.spiking_model(circuit, rule, protocol.eta_factor)
        # The isolated unit has no layers, and no E or I neurons to adapt.
        model = model.model_copy(update={"units": Units(), "homeostasis": None})
        yield _series(
            study,
            "delta_rule",
            labels,
            model=model,
            protocol=protocol.model_dump(exclude={"eta_factor"}),
        )


def kernels(study: Study) -> Iterator[Series]:
    config, protocol = study.config, study.config.experiments.kernels
    for circuit, rule, labels in _conditions(study, study.spiking_rules):
        swept = {config.tau2_ms, *protocol.extreme_tau2_ms} if study.tau2_ms(rule) else set()
        for tau2_ms in sorted(swept) or [None]:
            point = study.varied({"tau2_ms": tau2_ms}) if tau2_ms else study
            model = point.spiking_model(circuit, rule)
            anatomy = model.tissue.anatomy
            plasticity = Plasticity(
                engine=config.engine,
                dt_ms=config.dt_ms,
                rule=model.tissue.rule,
                tau1_ms=anatomy.tau1_ms,
                tau2_ms=model.tau2_ms,
                theta_hz=anatomy.theta_hz,
            )
            settings = protocol.model_dump(exclude={"extreme_tau2_ms"})
            series = _series(
                study,
                "kernels",
                labels,
                model=plasticity,
                protocol=settings | {"theta_hz": anatomy.theta_hz},
            )
            tags = {
                "usual": tau2_ms in (None, config.tau2_ms),
                "extreme": tau2_ms in protocol.extreme_tau2_ms,
            }
            yield series.model_copy(update={"tags": tuple(tag for tag in tags if tags[tag])})


def tau2(study: Study) -> Iterator[Series]:
    swept = [rule for rule in study.spiking_rules if study.tau2_ms(rule)]
    for tau2_ms in study.config.tau2_sweep_ms if swept else ():
        point = study.varied({"tau2_ms": tau2_ms, "rules": swept})
        yield from (*generative(point), *delta_rule(point))


def _on_the_line(
    study: Study, experiment: str, protocol: dict[str, Any], eta_factor: float
) -> Iterator[Series]:
    config = study.config
    for circuit, rule, labels in _conditions(study, config.rules):
        model = study.model(circuit, rule, eta_factor, config.experiments.decoding.phases_factor)
        fields: dict[str, Any] = {"training": config.training, "data": Line(), "prior": Line()}
        yield _series(study, experiment, labels, model=model, protocol=protocol, **fields)


def decoding(study: Study) -> Iterator[Series]:
    protocol = study.config.experiments.decoding.model_dump(exclude={"phases_factor"})
    return _on_the_line(study, "decoding", protocol, eta_factor=1)


def sleep(study: Study) -> Iterator[Series]:
    protocol = study.config.experiments.sleep
    return _on_the_line(study, "sleep", protocol.model_dump(), protocol.eta_factor)


def reward(study: Study) -> Iterator[Series]:
    config, protocol = study.config, study.config.experiments.reward
    training = Training(
        duration_s=min(config.training.duration_s * protocol.duration_factor, 1e8),
        sample_ms=config.training.sample_ms,
        samples_per_phase=protocol.samples_per_phase,
    )
    low, high = builtin.PRIORS["bimodal"].mixture or ()
    for (circuit, rule, labels), ratio in itertools.product(
        _conditions(study, config.rules), protocol.ratios
    ):
        yield _series(
            study,
            "reward",
            {**labels, "ratio": ratio},
            model=study.model(circuit, rule, phases_factor=protocol.duration_factor),
            protocol={"test_samples": protocol.test_samples},
            training=training,
            data=Line(),
            prior=Mixture(mixture=(low, high.model_copy(update={"weight": ratio}))),
            prior_scale=study.prior_scale(circuit, rule),
        )


def sample_duration(study: Study) -> Iterator[Series]:
    config, protocol = study.config, study.config.experiments.sample_duration
    for sample_ms in (
        sorted({*protocol.shorter_ms, config.training.sample_ms}) if study.spiking_rules else ()
    ):
        changes = {
            "training.sample_ms": sample_ms,
            "datasets": protocol.datasets,
            "rules": study.spiking_rules,
        }
        try:
            point = study.varied(changes)
        except ConfigError as error:
            raise ConfigError(f"experiments.sample_duration.shorter_ms: {error}") from None
        yield from (series.labelled(sample_ms=sample_ms) for series in generative(point))


def diagrams(study: Study) -> Iterator[Series]:
    """One short run of each circuit, to draw its wiring and its protocol from."""
    first = {
        "rules": study.spiking_rules[:1],
        "datasets": study.config.datasets[:1],
        "seeds": study.config.seed_list[:1],
    }
    for series in generative(study.varied(first)) if study.spiking_rules else ():
        spec = series.spec.model_copy(update={"experiment": "diagrams", "protocol": {}})
        yield series.model_copy(update={"role": "diagrams", "spec": spec})
