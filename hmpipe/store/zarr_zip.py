"""Datasets as zipped Zarr, built in memory so that a file is written in one piece."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xarray as xr
from zarr.core.buffer.cpu import Buffer
from zarr.storage import MemoryStore

from hmpipe.store.folder import FORMAT_VERSION, StoreError


def encode(groups: Mapping[str, xr.Dataset]) -> bytes:
    """The group "" is the root."""
    entries: dict[str, Any] = {}
    for name, dataset in groups.items():
        # Labels are stored as text of any length, which Zarr 3 specifies and never truncates.
        text = {key: c.astype(object) for key, c in dataset.coords.items() if c.dtype.kind == "U"}
        stamped = dataset.assign_coords(text).assign_attrs(format_version=FORMAT_VERSION)
        stamped.drop_encoding().to_zarr(
            MemoryStore(entries), group=name or None, mode="a", consolidated=False, zarr_format=3
        )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for key, value in sorted(entries.items()):
            packing = zipfile.ZIP_DEFLATED if key.endswith(".json") else zipfile.ZIP_STORED
            archive.writestr(key, value.to_bytes(), packing)
    return content.getvalue()


def read(path: Path, group: str = "") -> xr.Dataset:
    """Reads through the zip's checksums, so damage raises, and never turns into NaN."""
    prefix = f"{group}/" if group else ""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.startswith(prefix)]
            entries: Any = {
                n.removeprefix(prefix): Buffer.from_bytes(archive.read(n)) for n in names
            }
    except (OSError, zipfile.BadZipFile) as error:
        raise StoreError(
            f"{path} is missing or damaged ({error}). Delete it and run again."
        ) from None
    dataset = xr.open_zarr(
        MemoryStore(entries), consolidated=False, chunks=None, decode_timedelta=False
    ).load()
    if dataset.attrs["format_version"] > FORMAT_VERSION:
        raise StoreError(f"{path} was written by a later hmpipe. Upgrade to read it.")
    text = {key: c.values.tolist() for key, c in dataset.coords.items() if c.dtype.kind in "OT"}
    return dataset.assign_coords(text)


def stack(runs: Mapping[int, xr.Dataset]) -> xr.Dataset:
    """One series along ``seed``, with the numbers of each run's summary as variables."""
    seeds, datasets = list(runs), list(runs.values())
    stacked = xr.concat(
        datasets, "seed", data_vars="all", coords="minimal", compat="override", join="exact"
    )
    summaries = {
        k: ("seed", [d.attrs["summary"][k] for d in datasets]) for k in datasets[0].attrs["summary"]
    }
    return stacked.drop_attrs(deep=False).assign_coords(seed=seeds).assign(summaries)
