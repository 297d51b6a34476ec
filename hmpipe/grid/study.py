"""A config together with the files that it names, from which run specs are made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from hmpipe.config import builtin
from hmpipe.config.base import ConfigError, within
from hmpipe.config.circuit import Anatomy, Circuit
from hmpipe.config.data import Distribution, Mixture, Recorded, Source
from hmpipe.config.equations import Neuron, Rule, RuleFile
from hmpipe.config.load import checked, validate
from hmpipe.config.protocol import Kind
from hmpipe.config.root import Config
from hmpipe.config.spec import ComputationalModel, Homeostasis, Microcircuit, SpikingModel
from hmpipe.config.text import Tree, merged, nested, read_yaml
from hmpipe.config.vocabulary import WordError, check_neuron, check_rule
from hmpipe.datasets.bins import mass_in_range
from hmpipe.datasets.files import read_recording
from hmpipe.datasets.recording import Recording

Equations = TypeVar("Equations", Neuron, RuleFile)
LEAST_MASS = 0.05
LONGEST_KERNEL_STEPS = 1_000_000  # Beyond it, one step's decay is lost in single precision.


@dataclass
class Study:
    schema: type[Config]  # with a block for each experiment
    raw: Tree
    folders: Sequence[Path] = ()  # of the config files
    recordings: dict[str, Recording] = field(default_factory=dict)  # read so far, by digest
    files_read: dict[tuple[str, Source], Recording] = field(default_factory=dict)  # with their keys
    _equations: dict[Path, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.config = validate(self.schema, self.raw)

    def protocol(self, kind: type[Kind]) -> Kind:
        """An experiment's block of the config."""
        return next(block for _, block in self.config.experiments if type(block) is kind)

    def varied(self, changes: Mapping[str, Any]) -> "Study":
        """With some dotted keys changed. ``circuit.KEY`` changes that key in the selected circuits."""
        plain = {k: v for k, v in changes.items() if not k.startswith("circuit.")}
        raw = merged(self.raw, nested(plain))
        inner = nested({k: v for k, v in changes.items() if k not in plain}).get("circuit")
        if inner:
            selected = validate(self.schema, raw).circuits
            raw = merged(raw, {"circuit_definitions": dict.fromkeys(selected, inner)})
        return Study(
            self.schema, raw, self.folders, self.recordings, self.files_read, self._equations
        )

    def find(self, key: str, file: str) -> Path:
        places = [
            (folder / Path(file).expanduser()).resolve() for folder in (*self.folders, Path.cwd())
        ]
        found = sorted({path for path in places if path.is_file()})
        if not found:
            raise ConfigError(f"{key}.file: there is no {places[0]}; correct the path")
        if len(found) > 1:
            raise ConfigError(
                f"{key}.file: '{file}' may be {found[0]} or {found[1]}; give the full path"
            )
        return found[0]

    def _rule_path(self, name: str) -> Path:
        return builtin.RULE_FILES.get(name) or self.find(
            f"rule_definitions.{name}", self.config.rule_definitions[name].file
        )

    def _read_equations(self, kind: type[Equations], path: Path) -> Equations:
        if not isinstance(self._equations.get(path), kind):
            self._equations[path] = checked(kind, read_yaml(path), prefix=f"{path}: ")
        return self._equations[path]

    def _rule_file(self, name: str) -> RuleFile:
        return self._read_equations(RuleFile, self._rule_path(name))

    def rule(self, name: str) -> Rule:
        return self._rule_file(name).rule

    def _neuron_for(self, name: str, rule: str) -> Neuron:
        """A neuron, once its words and those of the rule that it runs with are known to be sound."""
        path = builtin.NEURON_FILES.get(name) or self.find(
            f"neuron_definitions.{name}", self.config.neuron_definitions[name].file
        )
        neuron = self._read_equations(Neuron, path)
        try:
            check_neuron(neuron)
        except WordError as error:
            raise ConfigError(f"{path}: {error}") from None
        try:
            check_rule(self.rule(rule), neuron)
        except WordError as error:
            raise ConfigError(f"{self._rule_path(rule)}: {error}") from None
        return neuron

    @property
    def spiking_rules(self) -> list[str]:
        return [rule for rule in self.config.rules if rule != builtin.COMPUTATIONAL]

    def tau2_ms(self, rule: str) -> float | None:
        """None for a rule that has no τ2, so that a change of τ2 leaves its runs alone."""
        has_one = rule != builtin.COMPUTATIONAL and self.rule(rule).uses_tau2
        return self.config.tau2_ms if has_one else None

    def _distribution(self, key: str, source: Source, is_prior: bool) -> Distribution:
        if source.file is None:
            mixture = checked(Mixture, {"mixture": source.mixture}, prefix=f"{key}.mixture ")
            if mass_in_range(mixture) < LEAST_MASS:
                raise ConfigError(
                    f"{key}.mixture has under 5% of its mass within 0–60 Hz; move its means into range"
                )
            if mixture.units < 2 and not is_prior:
                raise ConfigError(f"{key}.mixture has one unit; give it two or more")
            return mixture.canonical()
        return Recorded(digest=self.read(key, source, is_prior).digest)

    def read(self, key: str, source: Source, is_prior: bool) -> Recording:
        assert source.file is not None
        path = self.find(key, source.file)
        with within(f"{key}: "):
            recording = read_recording(path, source.file_settings, is_prior)
        self.recordings[recording.digest] = self.files_read[key, source] = recording
        return recording

    def units_of(self, distribution: Distribution) -> int:
        if isinstance(distribution, Recorded):
            return self.recordings[distribution.digest].units
        return distribution.units if isinstance(distribution, Mixture) else 1

    def dataset(self, name: str) -> Distribution:
        return self._distribution(
            f"dataset_definitions.{name}", self.config.all_datasets[name], is_prior=False
        )

    def neurons(self, dataset: str) -> tuple[str, ...]:
        """Their names in its file. A mixture has none."""
        source = self.config.all_datasets[dataset]
        if source.file is None:
            return ()
        return self.read(f"dataset_definitions.{dataset}", source, is_prior=False).names

    def group(self, dataset: str) -> str:
        """The name of a dataset's prior, which those that are matched against each other share.

        Only pairs are matched, so a larger dataset is a group of its own.
        """
        if (units := self.units_of(self.dataset(dataset))) > 2:
            return f"{dataset}_{units}d"
        prior = self.config.all_datasets[dataset].prior
        return prior if isinstance(prior, str) else f"{dataset} prior"

    def prior(self, dataset: str) -> Distribution:
        prior = self.config.all_datasets[dataset].prior
        if isinstance(prior, str):
            return self._distribution(
                f"prior_definitions.{prior}", self.config.all_priors[prior], is_prior=True
            )
        return self._distribution(f"dataset_definitions.{dataset}.prior", prior, is_prior=True)

    def fitted_to(self, dataset: str, circuit: str) -> "Study":
        """With layers as large as a dataset and its prior, and with ``learns_noise`` settled."""
        data, changes = self.dataset(dataset), dict[str, int | bool]()
        sensory, hidden = self.units_of(data), self.units_of(self.prior(dataset))
        if sensory > 2:
            changes["circuit.units.sensory"] = sensory
        if hidden > self.config.circuit_definitions[circuit].units.hidden:
            changes["circuit.units.hidden"] = hidden
        if self.config.computational.learns_noise == "auto" and (
            sensory > 2 or isinstance(data, Recorded)
        ):
            changes["computational.learns_noise"] = True
        with within(f"For the {sensory} neurons of {dataset}, "):
            return self.varied({"circuits": [circuit], **changes}) if changes else self

    def prior_scale(self, circuit: str, rule: str) -> float:
        chosen = self.config.circuit_definitions[circuit]
        if rule != builtin.COMPUTATIONAL and self._rule_file(rule).family == "stdpi":
            return chosen.prior_scale * chosen.stdpi_prior_factor
        return chosen.prior_scale

    def model(
        self, circuit: str, rule: str, eta_factor: float = 1, phases_factor: float = 1
    ) -> SpikingModel | ComputationalModel:
        chosen, computational = self.config.circuit_definitions[circuit], self.config.computational
        if rule != builtin.COMPUTATIONAL:
            return self.spiking_model(circuit, rule, eta_factor)
        values = {
            **computational.model_dump(exclude={"learns_noise", "private_noise"}),
            "private_noise": computational.private_noise
            if computational.learns_noise is True
            else None,
            **chosen.model_dump(include={"units", "theta_hz", "bias_pool_hz"}),
            "phases": max(2, round(computational.phases * phases_factor)),
            "eta": computational.eta * eta_factor,
        }
        return checked(ComputationalModel, values, "Times an experiment's factor, computational.")

    def spiking_model(self, circuit: str, rule: str, eta_factor: float = 1) -> SpikingModel:
        """With every mechanism's switch resolved, so that an unused strength is no part of a run."""
        chosen = self.config.circuit_definitions[circuit]
        on, strengths = chosen.mechanisms, chosen.mechanism_strengths
        stretch = strengths.kernel_stretch if on.slow_kernels else 1
        tau2_ms, eta = self.tau2_ms(rule), chosen.eta * eta_factor
        schedule = (strengths.annealing_start, strengths.annealing_end) if on.annealing else (1, 1)
        homeostasis = Homeostasis(
            scaling_rate=strengths.scaling_rate * on.synaptic_scaling,
            spread_rate=strengths.spread_rate * on.spread_matching,
            memory_samples=strengths.memory_samples,
        )
        longest_ms = stretch * max(chosen.tau1_ms, tau2_ms or 0)
        if longest_ms > LONGEST_KERNEL_STEPS * self.config.dt_ms:
            raise ConfigError(
                f"circuit_definitions.{circuit}: a kernel of {longest_ms:g} ms lasts over"
                f" {LONGEST_KERNEL_STEPS:,} time steps; lower tau1_ms or tau2_ms"
            )
        by_rule, family = chosen.first_weights_by_rule, self._rule_file(rule).family
        values = {
            "microcircuit": Microcircuit(
                engine=self.config.engine,
                dt_ms=self.config.dt_ms,
                neuron=self._neuron_for(chosen.neuron, rule),
                rule=self.rule(rule),
                anatomy=_anatomy(chosen, stretch, tau2_ms is not None),
                cancellation=strengths.cancellation * on.bias_cancellation,
            ),
            "units": chosen.units,
            "tau2_ms": tau2_ms and tau2_ms * stretch,
            "eta": (eta * schedule[0], eta * schedule[1]),
            "first_weights": by_rule.get(rule) or by_rule.get(family or rule, chosen.first_weights),
            "homeostasis": homeostasis if on.synaptic_scaling or on.spread_matching else None,
        }
        return checked(SpikingModel, values, f"Times its factors, circuit_definitions.{circuit}.")


def _anatomy(circuit: Circuit, stretch: float, has_tau2: bool) -> Anatomy:
    strengths, balanced = circuit.mechanism_strengths, circuit.mechanisms.balanced_excitation
    values = {name: getattr(circuit, name) for name in Anatomy.model_fields}
    values["fixed_excitation"] += strengths.extra_excitation * balanced
    values["bias_headroom_hz"] += strengths.extra_headroom_hz * balanced
    values["tau1_ms"] *= stretch
    values["reference_tau2_ms"] = (
        values["reference_tau2_ms"] * stretch if has_tau2 else values["tau1_ms"]
    )
    return checked(Anatomy, values, prefix="With its mechanisms, a circuit's ")
