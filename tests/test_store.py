"""The store's format, and a store of each released version of it."""

import io
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr
from conftest import ROOT, unpack
from hypothesis import given
from hypothesis import strategies as st

import hmpipe
from hmpipe.store import records, zarr_zip
from hmpipe.store.files import StoreError, is_intact

STORES = ROOT / "tests" / "stores"
VERSION_1 = STORES / "1"
SMALL = zarr_zip.encode(xr.Dataset({"x": ("name", [1.0, 2.0])}, {"name": ["a", "much longer é"]}))
LABELS = ("circuit", "rule", "dataset", "seed", "tau2_ms", "ratio", "sweep", "variant")


def same_scores(project, stored):
    """A match with no rival, and the flags, are judged more strictly than format 1 did."""
    for name, text in stored.items():
        old = pd.read_csv(io.StringIO(text))
        scores = [column for column in old if column in LABELS or old[column].dtype == float]
        if name.endswith("_runs.csv") and len(old):
            scores = [column for column in scores if column != "flags"]
            new = project.table(name.removesuffix(".csv"))
            pd.testing.assert_frame_equal(new[scores], old[scores], rtol=1e-5, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("archive", sorted(STORES.glob("*.zip")), ids=lambda path: path.stem)
def test_a_stored_study_opens_whole_and_redraws_with_the_same_scores(tmp_path, archive):
    project = unpack(archive, tmp_path)
    stored, runs = project.tables(), project.runs()
    opened = {t: hmpipe.open_runs(project.results, t) for t in ("generative", "tau2", "diagrams")}
    for path in runs:
        assert hmpipe.open_run(project.results / path).data_vars
    (project.folder / "rates.csv").unlink()
    shutil.rmtree(project.results / "tables")
    assert "made by:\n  hmpipe 0." in project.command("draw")
    assert len(stored) >= 10
    same_scores(project, stored)
    assert (project.results / "report.html").exists()
    (project.folder / "config.yaml").unlink()
    project.command("gc", "--delete")
    assert project.runs() == runs
    assert all(hmpipe.open_runs(project.results, t).equals(opened[t]) for t in opened)


def test_runs_of_format_1_redraw_and_are_never_mixed_with_new_ones(tmp_path):
    project = unpack(STORES / "1-every-target.zip", tmp_path)
    name = "decoding_runs.csv"
    stored, runs = {name: project.tables()[name]}, project.runs()
    (project.results / "tables" / name).unlink()
    assert "hmpipe 0.1.0" in project.command("draw", "decoding")
    same_scores(project, stored)
    assert project.plan()["reasons"] == {
        "the stored runs are from hmpipe 0.1, whose random streams differ": 30
    }
    with pytest.raises(SystemExit, match="alone can replay it"):
        project.command("inspect", project.results / min(runs))
    project.command("export", "old.zip")
    assert unpack(tmp_path / "old.zip", tmp_path / "theirs").runs().keys() == runs.keys()


def test_a_store_of_version_1_opens_whole():
    runs = hmpipe.open_runs(VERSION_1, "generative")
    assert dict(runs.samples_hz.sizes) == {
        "circuit": 1,
        "rule": 2,
        "dataset": 1,
        "seed": 2,
        "sample": 20,
        "unit": 2,
    }
    files = [hmpipe.open_run(path) for path in VERSION_1.glob("runs/**/*.zarr.zip")]
    (one,) = (r for r in files if r.spec["data"] and r.spec["seed"] == 1 and r.attrs["calibration"])
    assert (len(files), one.attrs["format_version"], one.provenance["hmpipe"]) == (8, 1, "0.1.0")
    stacked = runs.sel(circuit="paper", rule="bcm", dataset="d", seed=1)
    for name in ("samples_hz", "weights", "bias_hz", "pool_rates_hz"):
        np.testing.assert_array_equal(stacked[name], one[name])
    assert 20 < one.samples_hz.mean() < 40


def test_a_run_is_plain_zarr():
    with zarr.storage.ZipStore(next(VERSION_1.glob("runs/**/*.zarr.zip"))) as store:
        assert xr.open_zarr(store, consolidated=False, chunks=None).samples_hz.values.shape == (
            20,
            2,
        )


@given(st.integers(0, len(SMALL) - 1))
def test_any_truncation_is_noticed(tmp_path_factory, length):
    path = tmp_path_factory.getbasetemp() / "cut.zarr.zip"
    path.write_bytes(SMALL[:length])
    assert not is_intact(path)
    with pytest.raises(StoreError, match="damaged"):
        zarr_zip.read(path)


def test_labels_survive_and_entries_are_unique(tmp_path):
    (tmp_path / "a.zip").write_bytes(SMALL)
    assert zarr_zip.read(tmp_path / "a.zip").name.values.tolist() == ["a", "much longer é"]
    names = zipfile.ZipFile(tmp_path / "a.zip").namelist()
    assert len(names) == len(set(names))


def test_a_later_format_is_refused(tmp_path, monkeypatch):
    (tmp_path / "a.zip").write_bytes(SMALL)
    monkeypatch.setattr(records, "FORMAT_VERSION", 0)
    with pytest.raises(StoreError, match="later hmpipe"):
        zarr_zip.read(tmp_path / "a.zip")
