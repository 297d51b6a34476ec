"""The layout of a results folder, and writes that leave a file whole or absent."""

import json
import os
import uuid
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

FORMAT_VERSION = 1
SUFFIX = ".zarr.zip"
FAILED = ".failed"
PARTIAL = ".partial"
END_OF_ZIP = b"PK\x05\x06"


class StoreError(OSError):
    """A stored file cannot be used. The message says what to do."""


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(uuid.uuid4().hex + PARTIAL)
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=1).encode())


def read_json(path: Path) -> Any:
    """The content, or None for a file that is absent or cut short."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def is_whole(path: Path | str) -> bool:
    """Whether a zip is there and ends as one should. Quick enough to ask of every run."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            file.seek(-22, os.SEEK_END)
            return file.read(4) == END_OF_ZIP
    except OSError:
        return False


def is_intact(path: Path) -> bool:
    """Whether all of a zip's checksums hold."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except Exception:  # Damage can take any form.
        return False


def read_attributes(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        return dict(json.loads(archive.read("zarr.json"))["attributes"])


@dataclass(frozen=True)
class Folder:
    root: Path

    def series(self, experiment: str, key: str) -> Path:
        return self.root / "runs" / experiment / key

    def run(self, experiment: str, key: str, seed: int) -> Path:
        return self.series(experiment, key) / f"{seed}{SUFFIX}"

    def failure(self, experiment: str, key: str, seed: int) -> Path:
        return self.series(experiment, key) / f"{seed}{FAILED}"

    def description(self, experiment: str, key: str) -> Path:
        return self.series(experiment, key) / "series.json"

    def recording(self, digest: str) -> Path:
        return self.root / "data" / f"{digest}.npz"

    def calibration(self, name: str) -> Path:
        return self.root / "calibrations" / f"{name}.json"

    def cell(self, name: str) -> Path:
        return self.root / "cells" / f"{name}{SUFFIX}"

    def manifest(self, name: str) -> Path:
        return self.root / "manifests" / f"{name}.json"

    def manifests(self, target: str) -> list[Path]:
        return sorted((self.root / "manifests").glob(f"{target}-*.json"))

    def order(self, name: str) -> Path:
        return self.root / "orders" / f"{name}.json"

    def log(self, name: str) -> Path:
        return self.root / "logs" / f"{name}.log"

    def table(self, name: str) -> Path:
        return self.root / "tables" / f"{name}.csv"

    def figure(self, name: str, extension: str) -> Path:
        return self.root / "figures" / f"{name}.{extension}"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def lock(self) -> Path:
        return self.root / ".lock"

    def is_busy(self) -> bool:
        """Whether a sweep holds the lock."""
        if not self.lock.exists():
            return False
        try:
            with FileLock(self.lock, timeout=0):
                return False
        except Timeout:
            return True
