"""The fused device against stock Brian2 standalone, on the real machine."""

import numpy as np
import pytest

import hmpipe
from hmpipe.engines.cpp_standalone import CppStandalone
from hmpipe.engines.fused import Fused
from hmpipe.execute.run import simulate
from hmpipe.experiments.bench import Bench
from hmpipe.model import circuit, equations, network

STEP = "timestep(t, dt)"
FIXED_SPIKES = f"(({STEP}*(2*i + 1001) + 17*i)*({STEP} + 31*i + 7)) % 10007 < 10007*rate*dt"


def test_spike_for_spike_with_fixed_input(monkeypatch, calibration_of):
    """With every kind of plasticity on, and pools that straddle the blocks of 16."""
    monkeypatch.setattr(equations, "POISSON_SPIKE", FIXED_SPIKES)
    config = {
        "circuit_definitions": {"improved": {"pool_size": 20}},
        "training": {"duration_s": 4, "sample_ms": 50, "samples_per_phase": 5},
    }
    spec = hmpipe.make_spec(circuit="improved", rule="stdpi", dataset="d", seed=1000, config=config)
    calibration = calibration_of(hmpipe.make_spec(rule="stdpi", dataset="d").tissue)
    calibration = calibration | {"cancel_im_hz": 0.2, "cancel_bm_hz": 0.1}
    found = []
    for kind in (Fused, CppStandalone):

        def engine_for(name, build, structure, kind=kind):
            watched = network.Structure(**vars(structure) | {"watched": True})
            return kind(lambda: build(watched), np.float64)

        monkeypatch.setattr(circuit, "engine_for", engine_for)
        machine = Bench(spec, calibration, {}).machine()
        start = machine.checkpoint()
        machine.train(30)
        machine.train(50)
        names = [f"{pool}_spikes.{name}" for pool in "TBMOEI" for name in "it"]
        found.append(
            {name: machine.circuit.engine.get(name) for name in names} | machine.checkpoint()
        )
    for name, ours in found[0].items():
        np.testing.assert_allclose(ours, found[1][name], rtol=1e-7, atol=1e-10, err_msg=name)
    assert min(len(found[0][name]) for name in names) > 1000
    assert all((found[0][name] != start[name]).any() for name in ("IM.w", "BM.w", "E.w_output"))


def test_within_sampling_error_on_the_machine(calibration_of):
    """One standalone build serves every wiring, each run with a random stream of its own."""
    config = {"training": {"duration_s": 100}, "experiments": {"generative": {"test_samples": 40}}}
    results = {}
    for engine in ("fused", "cpp_standalone"):
        choices = {"rule": "bcm", "dataset": "d"}
        calibration = calibration_of(hmpipe.make_spec(**choices).tissue)
        specs = [
            hmpipe.make_spec(seed=s, config=config | {"engine": engine}, **choices)
            for s in range(1000, 1008)
        ]
        results[engine] = [simulate(spec, calibration) for spec in specs]
    for name, summary, at_most in [
        ("weights", lambda w: w[-1, :2, 2:].sum(), 0.02),
        ("bias_hz", lambda b: b[-1].mean(), 0.3),
        ("pool_rates_hz", lambda r: r[10:].mean(), 0.3),
        ("samples_hz", lambda s: s.mean(), 0.6),
    ]:
        fused, stock = (
            np.array([float(summary(run[name])) for run in runs]) for runs in results.values()
        )
        error = (fused - stock).std(ddof=1) / np.sqrt(len(fused))
        assert 0 < error < at_most, name
        assert fused.mean() == pytest.approx(stock.mean(), abs=4 * error), name
    assert simulate(specs[0], calibration).equals(results["cpp_standalone"][0])
