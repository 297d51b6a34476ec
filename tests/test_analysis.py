"""The measures against answers known in closed form."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.stats import norm

from hmpipe.analysis import metrics
from hmpipe.analysis.tables import pooled
from hmpipe.config.builtin import DATASETS
from hmpipe.config.data import Line, Mixture
from hmpipe.datasets.bins import histogram, mixture_probabilities
from hmpipe.datasets.sampling import on_line, sampler
from hmpipe.scorecard.verdicts import best_of, mean_of, share_of

SEEDS = st.integers(0, 2**32)
POSITIONS = (2 * np.arange(20_000) + 1) / 20_000 - 1


@pytest.mark.parametrize(
    ("p", "q", "bits"),
    [
        ([0.5, 0.5], [0.5, 0.5], 0),
        ([1, 0], [0, 1], 1),
        ([0.5, 0.5, 0], [0, 0.5, 0.5], 0.5),
        ([1, 0], [0.5, 0.5], 1.5 - 0.75 * np.log2(3)),
    ],
)
def test_divergence(p, q, bits):
    assert metrics.jensen_shannon(np.array([p], float), np.array([q], float)) == pytest.approx(bits)


@given(SEEDS)
def test_divergence_is_the_square_of_scipys_distance(seed):
    p, q = np.random.default_rng(seed).dirichlet(np.full(16, 0.3), 2)
    assert metrics.jensen_shannon(p.reshape(4, 4), q.reshape(4, 4)) == pytest.approx(
        jensenshannon(p, q, 2) ** 2
    )


def test_strays_go_to_the_edge_bins():
    found = histogram(np.array([[-5, 70], [60, 0], [3, 2.99], [3, 2.99]]), 20)
    assert (found[0, 19], found[19, 0], found[1, 0]) == (0.25, 0.25, 0.5)


def test_bin_probabilities_of_an_uncorrelated_gaussian():
    edges = np.linspace(0, 60, 21)
    expected = np.outer(np.diff(norm.cdf(edges, 30, 10)), np.diff(norm.cdf(edges, 30, 4)))
    found = mixture_probabilities(Mixture(mixture=DATASETS["b"].mixture), 20)
    np.testing.assert_allclose(found, expected / expected.sum(), atol=1e-12)


@pytest.mark.parametrize("name", DATASETS)
def test_samples_follow_the_bin_probabilities(name):
    mixture = Mixture(mixture=DATASETS[name].mixture)
    samples = sampler(mixture, np.random.default_rng(0), {})(200_000)
    assert samples.min() >= 0
    assert samples.max() <= 60
    assert metrics.jensen_shannon(histogram(samples, 20), mixture_probabilities(mixture, 20)) < 1e-3


def test_decoding_inverts_the_line():
    np.testing.assert_allclose(
        metrics.decoded(on_line(Line(), POSITIONS, 2) + np.array([3, -3]), Line()),
        POSITIONS,
        atol=1e-12,
    )
    assert metrics.rmse(0 * POSITIONS, POSITIONS) == pytest.approx(3**-0.5)


@given(SEEDS, st.floats(-0.6, 0.6), st.floats(0.03, 0.4))
def test_the_logistic_fit_recovers_its_parameters(seed, threshold, noise):
    choices = np.random.default_rng(seed).random(len(POSITIONS)) < metrics.logistic(
        POSITIONS, threshold, noise
    )
    assert metrics.fit_logistic(POSITIONS, choices) == pytest.approx((threshold, noise), abs=0.035)


def test_which_fits_are_usable():
    coin = np.random.default_rng(0).random(len(POSITIONS)) < 0.5
    for choices in (coin, POSITIONS < 0, POSITIONS < 2, POSITIONS > 2):
        assert np.isnan(metrics.fit_logistic(POSITIONS, choices)).all()
    assert metrics.fit_logistic(POSITIONS, POSITIONS > 0.25)[0] == pytest.approx(0.25, abs=0.005)


@given(st.floats(1 / 8, 8), st.floats(0.005, 0.05))
def test_the_optimal_threshold_and_the_reward_bounds(ratio, noise):
    best = metrics.optimal_threshold(noise, ratio)
    assert best == pytest.approx(-noise * np.log(ratio), abs=1e-4)
    least = max(ratio, 1) / (1 + ratio) / 2
    assert metrics.least_reward(ratio) == pytest.approx(least)
    assert metrics.earned(POSITIONS, np.full(len(POSITIONS), ratio > 1), ratio) == pytest.approx(
        least
    )
    assert metrics.earned(POSITIONS, POSITIONS > 0, ratio) == pytest.approx(0.5)
    assert least < metrics.expected_reward(best, noise, ratio) < 0.5
    assert metrics.expected_reward(0, noise, 1) == pytest.approx((1 - noise * np.log(2)) / 2)


@pytest.mark.parametrize(("rule", "tau2_ms"), [("bcm", None), ("stdpi", 1.0), ("stdpi", 50.0)])
def test_rules_give_the_rate_formula_on_poisson_trains(run, rule, tau2_ms):
    config = {"experiments": {"kernels": {"duration_s": 2000}}}
    result = run("kernels", rule=rule, config=config, **({"tau2_ms": tau2_ms} if tau2_ms else {}))
    pre_hz, post_hz = result.pre_hz.values, result.post_hz.values
    drift, formula = result.drift.values, metrics.rate_formula(pre_hz, post_hz, 40)
    assert np.abs(drift[0] - formula).mean() < 0.02 * np.abs(formula).mean()
    independent, correlated = metrics.nullcline(post_hz, drift.mean(1))
    assert independent == pytest.approx(40, abs=0.15)
    assert correlated > 41 or rule == "bcm"
    t = result.lag_ms.values[10:] / 1000
    kernels = {
        None: np.exp(-t / 0.05) / 0.05,
        1: (np.exp(-t / 0.05) - np.exp(-t / 0.001)) / 0.049,
        50: t * np.exp(-t / 0.05) / 0.05**2,
    }
    np.testing.assert_allclose(result.kernel_hz[10:], kernels[tau2_ms], rtol=0.03)


def test_verdicts():
    estimate = mean_of(pd.Series([1.0, 2.0, 3.0, np.nan]))
    assert (estimate.n, estimate.ci_high) == (3, pytest.approx(2 + 4.3027 / 3**0.5, abs=1e-3))
    assert [estimate.verdict(*r) for r in ((-1, 5), (0, 5), (5, 9))] == [
        "reproduced",
        "undecided",
        "not reproduced",
    ]
    assert mean_of(pd.Series([1.0])).verdict(0, 2) == "undecided"
    assert mean_of(pd.Series()).verdict(0, 2) == "not run"
    assert np.isnan(best_of(pd.Series([1.0, 1.1, 1.2])).ci_low)
    assert share_of(pd.Series([False] * 50)).ci_high == pytest.approx(1 - 0.025 ** (1 / 50))


def test_pooling_uses_each_network_once():
    np.testing.assert_array_equal(
        pooled(np.arange(5.0)[:, None], 2)[:, 0], [0.5, np.nan, 2.5, np.nan, np.nan]
    )
