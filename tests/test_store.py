"""The store's format, and a store of each released version of it."""

import zipfile

import numpy as np
import pytest
import xarray as xr
import zarr
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import hmpipe
from hmpipe.store import zarr_zip
from hmpipe.store.folder import StoreError, is_intact, is_whole

VERSION_1 = ROOT / "tests" / "stores" / "1"
SMALL = zarr_zip.encode(
    {"": xr.Dataset({"x": ("name", [1.0, 2.0])}, {"name": ["a", "much longer é"]})}
)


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
    assert not is_whole(path)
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
    monkeypatch.setattr(zarr_zip, "FORMAT_VERSION", 0)
    with pytest.raises(StoreError, match="later hmpipe"):
        zarr_zip.read(tmp_path / "a.zip")
