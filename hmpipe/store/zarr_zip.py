"""Datasets as zipped Zarr, built in memory so that a file is written in one piece."""

import io
import zipfile
from pathlib import Path
from typing import Any

import xarray as xr
from zarr.core.buffer.cpu import Buffer
from zarr.storage import MemoryStore

from hmpipe.store.files import open_zip, sealed_zip
from hmpipe.store.records import FORMAT_VERSION, require_known_format


def encode(dataset: xr.Dataset) -> bytes:
    # Labels are stored as text of any length, which Zarr 3 specifies and never truncates.
    text = {key: c.astype(object) for key, c in dataset.coords.items() if c.dtype.kind == "U"}
    stamped = dataset.assign_coords(text).assign_attrs(format_version=FORMAT_VERSION)
    entries: dict[str, Any] = {}
    stamped.drop_encoding().to_zarr(MemoryStore(entries), consolidated=False, zarr_format=3)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for key, value in sorted(entries.items()):
            packing = zipfile.ZIP_DEFLATED if key.endswith(".json") else zipfile.ZIP_STORED
            archive.writestr(key, value.to_bytes(), packing)
    return sealed_zip(content.getvalue())


def read(path: Path, group: str = "") -> xr.Dataset:
    """Damage raises, and never turns into NaN."""
    dataset = decode(open_zip(path), group)
    require_known_format(dataset.attrs["format_version"], path)
    return dataset


def decode(archive: zipfile.ZipFile, group: str = "") -> xr.Dataset:
    prefix = f"{group}/" if group else ""
    names = [name for name in archive.namelist() if name.startswith(prefix)]
    entries: Any = {n.removeprefix(prefix): Buffer.from_bytes(archive.read(n)) for n in names}
    dataset = xr.open_zarr(
        MemoryStore(entries), consolidated=False, chunks=None, decode_timedelta=False
    ).load()
    text = {key: c.values.tolist() for key, c in dataset.coords.items() if c.dtype.kind in "OT"}
    return dataset.assign_coords(text)
