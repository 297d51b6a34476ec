"""Users' data as runs saw it, kept so that later edits to their files change no queued job."""

import io
from typing import Any

import numpy as np

from hmpipe.store.folder import Folder, is_intact, write_atomically


def digests(spec: dict[str, Any]) -> list[str]:
    return [spec[key]["digest"] for key in ("data", "prior") if "digest" in (spec[key] or {})]


def write_rows(folder: Folder, digest: str, training: np.ndarray, held_out: np.ndarray) -> None:
    if not is_intact(folder.recording(digest)):
        content = io.BytesIO()
        np.savez(content, training=training, held_out=held_out)
        write_atomically(folder.recording(digest), content.getvalue())


def read_rows(folder: Folder, digest: str, part: str = "training") -> np.ndarray:
    with np.load(folder.recording(digest)) as stored:
        return stored[part]
