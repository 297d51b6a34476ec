"""The science: the published facts hold, and networks learn through their plasticity."""

import itertools
import tracemalloc

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import hmpipe
from hmpipe.analysis.metrics import decoded, jensen_shannon, rmse
from hmpipe.config.circuit import ConnectionProbability
from hmpipe.config.data import Line
from hmpipe.datasets.bins import histogram, mixture_probabilities
from hmpipe.experiments.bench import Bench
from hmpipe.model.wiring import Architecture, wire

EXAMPLES = ROOT / "config" / "examples"
FROZEN = {"circuit_definitions": {"paper": {"eta": 0}}}


def divergence(result, dataset):
    truth = mixture_probabilities(hmpipe.make_spec(rule="bcm", dataset=dataset).data, 20)
    return jensen_shannon(histogram(result.samples_hz.values, 20), truth)


@pytest.fixture
def machine(calibration_of):
    def make(**choices):
        spec = hmpipe.make_spec(seed=1000, **{"rule": "stdpi", "dataset": "d", **choices})
        return Bench(spec, calibration_of(spec.tissue), {}).machine()

    return make


@given(st.integers(0, 2**31), st.integers(2, 30), st.floats(0.05, 1), st.integers(2, 4))
def test_wiring(seed, size, p, hidden):
    architecture = Architecture(
        2, hidden, size, ConnectionProbability(within_unit=p, between_layers=p)
    )
    for name, (pre, post) in wire(architecture, seed).items():
        assert len(set(zip(pre, post, strict=True))) == len(pre)
        assert len(pre) / len(architecture.unit_pairs(name)) == pytest.approx(p * size**2, abs=1)
        across = (pre // size < 2) != (post // size < 2)
        assert across.all() if name in ("EM", "IM") else (pre // size == post // size).all()


def test_wiring_follows_the_seed_alone_and_is_uneven(machine):
    ends = [
        machine(**c).circuit.engine.get("IM._synaptic_post")
        for c in ({}, {"dataset": "g", "tau2_ms": 5}, {"rule": "bcm"})
    ]
    assert all(np.array_equal(ends[0], other) for other in ends)
    assert np.bincount(ends[0]).std() > 1
    architecture = machine().circuit.architecture
    assert not np.array_equal(wire(architecture, 1)["IM"][1], ends[0])


def test_each_phase_teaches_its_own_layer_and_only_inhibition(machine):
    network = machine()
    states, weights = [network.checkpoint()], [network.weights()]
    for _ in ("wake", "sleep"):
        network.train(10)
        states.append(network.checkpoint())
        weights.append(network.weights())
    learned = [(new[1] != old[1]).tolist() for old, new in itertools.pairwise(weights)]
    assert learned == [[True, True, False, False], [False, False, True, True]]
    changed = {
        name for name in states[0] if ".w" in name and (states[0][name] != states[2][name]).any()
    }
    assert changed == {"IM.w", "BM.w"}
    assert (
        states[1]["M.estimate"][32:].min() > 0
    )  # Kernels run on in the layer that does not learn.
    np.testing.assert_array_equal(states[1]["T.rate"][32:], 40)
    np.testing.assert_array_equal(states[2]["T.rate"][:32], 40)


def test_published_values():
    bcm, stdpi, exact = (
        hmpipe.make_spec(rule=r, dataset="a") for r in ("bcm", "stdpi", "computational")
    )
    assert (
        stdpi.prior_scale
        == pytest.approx(3 * bcm.prior_scale)
        == pytest.approx(3 * exact.prior_scale)
    )
    assert (bcm.training.samples, bcm.protocol["test_samples"], exact.model.phases) == (
        10_000,
        2000,
        250_000,
    )
    assert (stdpi.tissue.anatomy.tau1_ms, stdpi.model.tau2_ms, bcm.model.homeostasis) == (
        50,
        20,
        None,
    )
    assert hmpipe.make_spec("decoding", rule="computational").model.phases == 50_000
    assert hmpipe.make_spec("delta_rule", rule="bcm").model.eta[0] == pytest.approx(
        10 * bcm.model.eta[0]
    )
    reward = hmpipe.make_spec("reward", rule="bcm", ratio=4).training
    assert (reward.duration_s, reward.samples_per_phase) == (7500, 50)


def test_a_calibrated_unit_passes_on_its_input_and_its_prediction(machine):
    circuit, levels = machine().circuit, np.repeat([15.0, 30, 45], 20)[:, None]
    circuit.set_weights(np.kron([[0, 0], [1, 0]], np.eye(2)), 0)
    rates = circuit.present(np.hstack([levels, levels, np.full((60, 2), 40)]), clamped=[1, 1, 0, 0])
    error_hz = np.abs(rates["E"].reshape(3, 20, 4)[:, 1:].mean(1) - [[15], [30], [45]])
    assert error_hz[:, :2].max() < 1.5
    assert error_hz[:, 2:].mean() < 3  # three stages, and the luck of one wiring


@pytest.mark.parametrize("rule", ["bcm", "stdpi"])
def test_it_learns_and_without_plasticity_it_learns_nothing(run, rule):
    trained, frozen, other = (
        run(rule=rule, dataset=d, config=c) for d, c in (("h", {}), ("h", FROZEN), ("i", FROZEN))
    )
    assert divergence(trained, "h") < divergence(frozen, "h") - 0.2
    np.testing.assert_array_equal(frozen.weights[0], frozen.weights[-1])
    assert jensen_shannon(*histogram(np.array([frozen.samples_hz, other.samples_hz]), 20)) < 0.02


def test_the_computational_model_learns_anticorrelation_and_decodes(run):
    assert divergence(run(rule="computational", dataset="e"), "e") < 0.15
    result = run("decoding", rule="computational")
    assert rmse(decoded(result.hidden_hz.values, Line()), result.position.values) < 0.2


def test_the_isolated_unit_forgets_its_first_weight(run):
    result = run("delta_rule", rule="bcm")
    assert np.ptp(result.before_hz.mean("target_hz").values) > 30
    assert abs(result.after_hz - result.target_hz).mean() < 4


def test_sleep_branches_leave_the_training_as_it_was(run):
    result = run(
        "sleep",
        rule="computational",
        config={"experiments": {"sleep": {"checkpoints": [0, 0.001]}}},
    )
    assert abs(result.weights[1] - result.weights[0]).max() < 0.1
    trained, slept = rmse(decoded(result.hidden_hz.values[0], Line()), result.position.values)
    assert slept < trained - 0.1


def test_layers_of_other_sizes(run):
    config = {
        "circuit_definitions": {"paper": {"units": {"sensory": 3, "hidden": 5}}},
        "training": {"duration_s": 500},
    }
    for rule in ("bcm", "computational"):
        samples = run(rule=rule, dataset="a", config=config).samples_hz
        assert samples.shape == (2000, 3)
        np.testing.assert_allclose(samples.mean("sample"), 30, atol=8)


def test_memory_does_not_grow_with_training(run):
    peaks = []
    for duration_s in (5000, 5000, 25_000):
        tracemalloc.start()
        run(rule="bcm", dataset="a", config={"training": {"duration_s": duration_s}})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 1e6


def test_the_improved_circuit_learns_anticorrelated_data(run):
    for dataset, uncorrelated in ("ea", "gh"):
        result = run(circuit="improved", rule="bcm", dataset=dataset)
        assert divergence(result, dataset) < divergence(result, uncorrelated) / 2


@pytest.mark.parametrize(
    ("rule", "config"),
    [
        ("linear", {"rule_definitions": {"linear": {"file": str(EXAMPLES / "linear_rule.yaml")}}}),
        (
            "bcm",
            {
                "neuron_definitions": {"izhikevich": {"file": str(EXAMPLES / "izhikevich.yaml")}},
                "circuit_definitions": {"paper": {"neuron": "izhikevich"}},
            },
        ),
    ],
    ids=["rule", "neuron"],
)
def test_the_examples_learn(run, rule, config):
    wide, tall = (run(rule=rule, dataset=dataset, config=config) for dataset in "hi")
    untrained = run(rule=rule, dataset="h", config=config | {"training": {"duration_s": 1}})
    assert divergence(wide, "h") < min(divergence(untrained, "h"), divergence(tall, "h")) - 0.1
    assert divergence(tall, "i") < divergence(wide, "i") - 0.1
