"""Editing the config or the code and running again, through real Snakemake and Dask."""

import json
import shutil
import time

import numpy as np
from conftest import ROOT

from hmpipe import open_run


def plan(project):
    return json.loads(project.hmpipe("plan", "generative", "--json"))


def new_runs(project, *arguments, **options):
    """The specs of what a sweep simulates. It must leave all other runs untouched."""
    before = project.runs()
    project.snakemake(*arguments, **options)
    after = project.runs()
    assert before.items() <= after.items()
    return [open_run(project.results / path).attrs["spec"] for path in after.keys() - before.keys()]


def test_only_what_is_new_is_simulated(project):
    project.configure(rules=["bcm", "stdpi"])
    assert (plan(project)["to_run"], project.runs()) == (8, {})
    assert "8 to run" in project.snakemake()
    first, picture = (
        project.table(),
        (project.results / "figures/divergence_paper.png").read_bytes(),
    )
    assert "Nothing to be done" in project.snakemake()
    assert "Nothing to be done" in project.snakemake(
        "generative", "--config", "tau2_ms=2e1", "rules=[stdpi,bcm]", cores=1
    )

    arrays = project.arrays()
    shutil.rmtree(project.results / "cells")
    assert not new_runs(project)
    assert project.arrays().equals(arrays)

    shutil.rmtree(project.folder / ".snakemake")
    project.configure(rules=["bcm", "stdpi"], seeds=3)
    assert plan(project)["reasons"] == {"new seeds, or runs that were interrupted or deleted": 4}
    assert [spec["seed"] for spec in new_runs(project)] == [2] * 4
    assert set(project.table().seed) == {0, 1, 2}

    project.configure(rules=["bcm", "stdpi"], tau2_ms=5, datasets=["d", "e"])
    assert plan(project)["reasons"] == {"tau2_ms changed from 20.0 to 5.0": 2, "new dataset e": 4}
    assert sorted(spec["model"]["tau2_ms"] or 0 for spec in new_runs(project)) == [0, 0, 5, 5, 5, 5]

    project.configure(analysis={"bins": 10, "palette": "deep"})
    assert not new_runs(project)
    assert not list(project.results.glob("*/*stdpi*"))  # Nothing stale is shown.
    assert not np.allclose(project.table().js, first.js[:2])

    project.results = project.results.rename(project.folder / "moved here")
    project.configure(rules=["bcm", "stdpi"], results_dir="moved here")
    assert not new_runs(project)
    assert project.table().equals(first)
    assert (project.results / "figures/divergence_paper.png").read_bytes() == picture

    project.configure(results_dir="moved here", engine="cpp_standalone")
    assert plan(project)["reasons"] == {"engine changed from fused to cpp_standalone": 4}

    project.configure(rules=["bcm", "stdpi"], results_dir="moved here")
    kept = project.runs()
    assert "8 unused runs" in project.hmpipe("gc")
    assert project.runs() == kept
    project.hmpipe("gc", "--delete")
    assert (len(project.runs()), plan(project)["to_run"]) == (10, 0)  # The τ2 sweep uses two.


def test_code_counts_less_its_comments(project, tmp_path):
    project.code = tmp_path / "code"
    for name in ("hmpipe", "workflow", "config", "envs"):
        shutil.copytree(ROOT / name, project.code / name)
    shutil.copy(ROOT / "Snakefile", project.code)
    project.environment["PYTHONPATH"] = str(project.code)
    project.configure(rules=["computational", "bcm", "stdpi"], seeds=1)
    project.snakemake()

    def edit(name, old, new):
        path = project.code / "hmpipe" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    edit("model/network.py", "The spiking Helmholtz", "A spiking Helmholtz")
    edit("model/network.py", "\nUNIT =", "\n# A comment.\n\nUNIT =")
    edit("model/rules/bcm.yaml", "unit area", "an area of one")
    edit("experiments/delta_rule.py", "TRACE_POINTS = 25", "TRACE_POINTS = 20")
    assert "Nothing to be done" in project.snakemake()

    edit("model/rules/bcm.yaml", "w += eta*", "w += 2*eta*")
    assert plan(project)["reasons"] == {"the rule's equations changed (on_post)": 2}
    edit("model/rules/bcm.yaml", "2*eta*", "eta*")
    edit("model/equations.py", "clip(w, 0, w_max)", "clip(w, 0.01, w_max)")
    assert plan(project)["reasons"] == {"code changed in model/equations.py": 4}
    edit("model/equations.py", "0.01, w_max", "0, w_max")

    before = project.table().js
    edit("model/computational.py", "eta * values", "9 * eta * values")
    assert len(new_runs(project)) == 2
    assert (project.table().js != before).tolist() == [True, False, False]


def test_a_data_file_counts_by_its_numbers_and_queued_jobs_keep_their_config(project):
    def save(rates, separator=","):
        np.savetxt(
            project.folder / "rates.csv",
            rates,
            "%.2f",
            separator,
            header=f"v1{separator}v2",
            comments="",
        )

    rates = np.random.default_rng(0).uniform(20, 40, (200, 2))
    own = {
        "datasets": ["my rates"],
        "dataset_definitions": {"my rates": {"file": "rates.csv", "columns": ["v1", "v2"]}},
    }
    save(rates)
    project.configure(**own)
    sweep = project.start(*project.snakemake_command())
    while not list(project.results.glob("orders/*.json")) and sweep.poll() is None:
        time.sleep(0.02)
    save(rates + 10)
    project.configure(seeds=5)
    project.finish(sweep)
    assert project.table()[["dataset", "seed"]].values.tolist() == [
        ["my rates", 0],
        ["my rates", 1],
    ]

    project.configure(**own)
    assert plan(project)["reasons"] == {"the content of the data file changed": 2}
    save(rates, ";")
    assert plan(project)["to_run"] == 0
    save(rates + 10)
    assert len(new_runs(project)) == 2
