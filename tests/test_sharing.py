"""Drawing without simulating, shared stores, and studies that are packed for someone else."""

import shutil

import numpy as np
import pytest
import yaml
from conftest import ROOT, Project, unpack

import hmpipe


def test_draw_simulates_nothing_and_heeds_the_analysis_that_is_given(light):
    with pytest.raises(SystemExit, match="lacks runs"):
        light.command("draw")
    light.configure(analysis={"bins": 10})
    light.sweep()
    runs, tables = light.runs(), light.tables()
    shutil.rmtree(light.results / "tables")
    light.configure(seeds=9, datasets=["e"])
    assert "from runs made by:\n  hmpipe " in light.command("draw")
    assert light.tables() == tables
    light.command("draw", "generative", "--config", "analysis.bins=5")
    assert light.tables() != tables
    with pytest.raises(SystemExit, match="lacks runs"):
        light.command("draw", "sleep")

    light.configure(analysis={"bins": 10})
    shutil.rmtree(light.results / "manifests")
    light.command("draw")
    assert (light.runs(), light.tables()) == (runs, tables)
    assert light.sweep() == []


def test_studies_share_runs_and_keep_their_own_figures(tmp_path):
    (tmp_path / "lab").mkdir()
    first, second = Project(tmp_path / "lab/first"), Project(tmp_path / "lab/second")
    shared = {"rules": ["computational"], "store_dir": "../store"}
    first.configure(**shared, datasets=["d", "e"])
    second.configure(**shared, datasets=["d", "a"])
    first.sweep()
    assert (second.plan()["cached"], second.plan()["to_run"]) == (4, 2)
    second.sweep()
    assert (set(first.table().dataset), set(second.table().dataset)) == ({"d", "e"}, {"a", "d"})
    assert not first.runs()

    twin = first.copy(tmp_path / "lab/twin")
    twin.sweep()
    first.configure(**shared, datasets=["d"])
    first.sweep()
    assert "0 unused runs" in second.command("gc", "--delete")
    twin.configure(**shared, datasets=["d"])
    twin.sweep()
    assert "2 unused runs" in second.command("gc", "--delete")

    (tmp_path / "lab").rename(tmp_path / "moved")
    runs = hmpipe.open_runs(tmp_path / "moved/second/results", "generative")
    assert runs.dataset.values.tolist() == ["a", "d"]


def test_an_export_redraws_and_reruns_in_an_empty_folder(tmp_path, calibrations):
    (tmp_path / "home").mkdir()
    project = Project(tmp_path / "home/study")
    shutil.copytree(calibrations, tmp_path / "home/store/calibrations")
    shutil.copy(ROOT / "hmpipe/model/rules/bcm.yaml", project.folder / "my rule.yaml")
    for number, path in enumerate([tmp_path / "home/rates.csv", project.folder / "rates.csv"]):
        np.savetxt(path, np.random.default_rng(number).uniform(20, 40, (100, 2)), "%.2f", ",")
    files = {"010": {"file": str(tmp_path / "home/rates.csv")}, "near": {"file": "rates.csv"}}
    project.configure(
        store_dir="../store",
        results_dir="output",
        rules=["mine"],
        rule_definitions={"mine": {"file": "my rule.yaml"}},
        datasets=list(files),
        dataset_definitions=files,
    )
    project.results = project.folder / "output"
    project.sweep()
    tables = project.tables()
    assert "6 runs and 3 data and equation files" in project.command("export", tmp_path / "a.zip")
    with pytest.raises(SystemExit, match="new file"):
        project.command("export", tmp_path / "a.zip")
    (project.folder / "other.yaml").write_text(yaml.safe_dump({"results_dir": "output"}))
    with pytest.raises(SystemExit, match="another config"):
        project.command("export", "--configfile", "other.yaml", "b.zip")
    shutil.rmtree(tmp_path / "home")

    theirs = unpack(tmp_path / "a.zip", tmp_path / "theirs")
    assert str(tmp_path) not in (theirs.folder / "config.yaml").read_text()
    assert theirs.plan()["to_run"] == 0
    shutil.rmtree(theirs.results / "tables")
    theirs.command("draw")
    assert theirs.tables() == tables
    for name in ("runs", "stacks", "data", "tables"):
        shutil.rmtree(theirs.results / name)
    theirs.sweep()
    assert theirs.tables() == tables
