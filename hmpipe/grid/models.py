"""A model's spec, from a study's circuit and rule."""

from hmpipe.config import builtin
from hmpipe.config.base import ConfigError
from hmpipe.config.circuit import Anatomy, Circuit
from hmpipe.config.load import checked
from hmpipe.config.mechanisms.base import Tuning
from hmpipe.config.spec import ComputationalModel, SpikingModel
from hmpipe.grid.study import Study
from hmpipe.model.circuit import Architecture

MAX_SYNAPSES = 20_000_000
LONGEST_KERNEL_STEPS = 1_000_000  # Beyond it, one step's decay is lost in single precision.


def prior_scale(study: Study, circuit: str, rule: str) -> float:
    chosen = study.config.circuit_definitions[circuit]
    if rule != builtin.COMPUTATIONAL and study.rule_file(rule).family == "stdpi":
        return chosen.prior_scale * chosen.stdpi_prior_factor
    return chosen.prior_scale


def machine_model(
    study: Study, circuit: str, rule: str, eta_factor: float = 1, phases_factor: float = 1
) -> SpikingModel | ComputationalModel:
    if rule != builtin.COMPUTATIONAL:
        return spiking_model(study, circuit, rule, eta_factor)
    chosen, computational = study.config.circuit_definitions[circuit], study.config.computational
    values = {
        **dict(computational),
        **chosen.model_dump(include={"units", "theta_hz", "bias_pool_hz"}),
        "phases": max(2, round(computational.phases * phases_factor)),
        "eta": computational.eta * eta_factor,
    }
    return checked(ComputationalModel, values, "Times an experiment's factor, computational.")


def spiking_model(study: Study, circuit: str, rule: str, eta_factor: float = 1) -> SpikingModel:
    """With every mechanism's switch resolved, so that an unused strength is no part of a run."""
    chosen, key = study.config.circuit_definitions[circuit], f"circuit_definitions.{circuit}"
    tuning, tau2_ms, file = Tuning(), study.tau2_ms(rule), study.rule_file(rule)
    mechanisms = chosen.active_mechanisms()
    for mechanism in mechanisms:
        mechanism.tune(tuning)
    longest_ms = tuning.kernel_stretch * max(chosen.tau1_ms, tau2_ms or 0)
    if longest_ms > LONGEST_KERNEL_STEPS * study.config.dt_ms:
        raise ConfigError(
            f"{key}: a kernel of {longest_ms:g} ms lasts over {LONGEST_KERNEL_STEPS:,} time steps;"
            " lower tau1_ms or tau2_ms"
        )
    if Architecture.of(chosen, chosen.units).synapses() > MAX_SYNAPSES:
        raise ConfigError(
            f"{key}.pool_size: {chosen.pool_size} makes more than {MAX_SYNAPSES:,} synapses;"
            " use smaller pools or fewer units"
        )
    by_rule = chosen.first_weights_by_rule
    values = {
        "microcircuit": {
            "engine": study.config.engine,
            "dt_ms": study.config.dt_ms,
            "neuron": study.neuron_for(chosen.neuron, rule, mechanisms),
            "rule": file.rule,
            "anatomy": _anatomy(chosen, tuning, has_tau2=tau2_ms is not None),
            "bias_cancellation": tuning.bias_cancellation,
        },
        "units": chosen.units,
        "tau2_ms": tau2_ms and tau2_ms * tuning.kernel_stretch,
        "eta": [chosen.eta * eta_factor * factor for factor in tuning.eta_factors],
        "first_weights": by_rule.get(rule)
        or by_rule.get(file.family or rule, chosen.first_weights),
        "homeostasis": tuning.homeostasis,
    }
    return checked(SpikingModel, values, f"Times its factors, {key}.")


def _anatomy(circuit: Circuit, tuning: Tuning, has_tau2: bool) -> Anatomy:
    reference_tau2_ms = circuit.reference_tau2_ms if has_tau2 else circuit.tau1_ms
    values = circuit.model_dump(include=set(Anatomy.model_fields)) | {
        "fixed_excitation": circuit.fixed_excitation + tuning.extra_excitation,
        "bias_headroom_hz": circuit.bias_headroom_hz + tuning.extra_headroom_hz,
        "tau1_ms": circuit.tau1_ms * tuning.kernel_stretch,
        "reference_tau2_ms": reference_tau2_ms * tuning.kernel_stretch,
    }
    return checked(Anatomy, values, prefix="With its mechanisms, a circuit's ")
