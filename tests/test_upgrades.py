"""Stored runs outlive changes to the code that change no number, and no others."""

import json
import shutil
from importlib import metadata

import pytest
from conftest import ROOT

import hmpipe
from hmpipe.experiments.trial import Trial
from hmpipe.plan import code


class Installation:
    """A copy of hmpipe that a project uses, and that a test may edit."""

    def __init__(self, project, folder):
        for name in ("hmpipe", "workflow", "config", "envs"):
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(ROOT / "Snakefile", folder)
        project.code, project.environment["PYTHONPATH"] = folder, str(folder)
        self.project, self.package = project, folder / "hmpipe"

    def edit(self, name, old, new):
        path = self.package / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def tidy(self):
        for path in self.package.rglob("*.py"):
            path.write_text(f"{path.read_text()}\nTIDIED: bool = True\n")

    def plan(self):
        return json.loads(self.project.hmpipe("plan", "generative", "--json"))


def test_comments_spaces_and_figures_cost_no_simulation(project, tmp_path):
    project.sweep()
    copy = Installation(project, tmp_path / "code")
    copy.edit("model/network.py", '"""', '"""Tidied. ')
    copy.edit("model/network.py", "\ndef ", "\n# A comment.\n\ndef ")
    copy.edit("model/rules/bcm.yaml", "w += eta*", "w+=eta * ")
    copy.edit("experiments/generative/figures.py", "MOST_ANNOTATED = ", "MOST_ANNOTATED = 1 + ")
    assert copy.plan()["cached"] == 4
    copy.edit("model/rules/bcm.yaml", "eta * ", "2*eta*")
    assert copy.plan()["reasons"] == {"the rule's equations changed (on_post)": 4}


@pytest.mark.slow
def test_a_tidying_and_a_new_key_keep_every_run(project, tmp_path):
    project.configure(rules=["computational", "bcm"], seeds=6)
    project.sweep()
    before, tables = project.runs(), project.tables()
    copy = Installation(project, tmp_path / "code")
    copy.tidy()
    copy.edit(
        "config/circuit.py", "    samples_per_phase:", "    later: int = 3\n    samples_per_phase:"
    )
    copy.edit(
        "experiments/generative/__init__.py",
        "    test_samples:",
        "    later: int = 3\n    test_samples:",
    )
    plan = copy.plan()
    assert (plan["cached"], plan["to_confirm"], plan["to_run"]) == (0, 20, 4)
    assert "redoing" not in project.snakemake()
    assert (project.runs(), project.tables(), copy.plan()["cached"]) == (before, tables, 24)
    project.configure(rules=["computational", "bcm"], seeds=7)
    project.snakemake()
    assert {path.parent for path in project.runs()} == {path.parent for path in before}
    assert project.hmpipe("gc").startswith("0 unused runs")


EDITS = {
    "config": ("config/data.py", "MAX_HZ = 60.0", "MAX_HZ = 40.0", {"computational", "bcm"}),
    "model": ("model/equations.py", "clip(w, 0, w_max)", "clip(w, 0.01, w_max)", {"bcm"}),
    "device": ("device/generator.py", "GOOD_BITS = 24", "GOOD_BITS = 20", {"bcm"}),
    "calibration": ("model/calibration.py", "2**40", "2**41", {"bcm"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("where", EDITS)
def test_a_changed_constant_is_caught(project, tmp_path, where):
    name, old, new, redone = EDITS[where]
    project.configure(rules=["computational", "bcm"])
    project.sweep()
    before, table = project.runs(), project.table()
    copy = Installation(project, tmp_path / "code")
    copy.edit(name, old, new)
    assert f"gives other numbers (code changed: {name})" in project.snakemake()
    after = project.table()
    assert set(after.rule[after.key != table.key]) == redone
    assert before.items() < project.runs().items()
    copy.edit(name, new, old)
    assert copy.plan()["cached"] == 8


@pytest.fixture
def upgrade(monkeypatch):
    def install(library, version):
        known = metadata.version
        monkeypatch.setattr(metadata, "version", lambda n: version if n == library else known(n))
        forget()

    def forget():
        code.simulation_code.cache_clear()
        code.drawing_code.cache_clear()

    yield install
    monkeypatch.undo()
    forget()


def test_a_new_library_is_confirmed_and_one_that_changes_numbers_is_not(
    light, upgrade, monkeypatch
):
    light.configure(seeds=5)
    light.sweep()
    before, first = light.runs(), light.table()
    upgrade("numpy", "7.0")
    (reason,) = light.plan()["reasons"]
    assert "to confirm" in reason
    assert "to 7.0" in reason
    light.sweep()
    assert (light.runs(), light.plan()["cached"]) == (before, 10)

    upgrade("numpy", "8.0")
    monkeypatch.setattr("hmpipe.experiments.trial.CHECKPOINTS", 10)
    light.sweep()
    assert set(light.table().key).isdisjoint(first.key)
    assert before.items() < light.runs().items()
    assert light.arrays().sizes["progress"] == 11  # The two kinds are not mixed.
    light.configure(seeds=6)
    assert light.plan()["to_run"] == 2


def test_random_streams_follow_a_runs_numbers_and_not_its_spelling(tmp_path):
    text = (ROOT / "hmpipe/model/rules/bcm.yaml").read_text()
    (tmp_path / "mine.yaml").write_text(text.replace("w += eta*", "w += 1*eta*"))
    config = {"rule_definitions": {"mine": {"file": str(tmp_path / "mine.yaml")}}}

    def first(**labels):
        spec = hmpipe.make_spec(**{"rule": "bcm", "dataset": "d", "config": config} | labels)
        return Trial(spec, None, {}).stream("noise").random()

    assert first(rule="mine") == first(config={"engine": "cpp_standalone"}) == first()
    assert len({first(), first(seed=1), first(dataset="e"), first(rule="computational")}) == 4
