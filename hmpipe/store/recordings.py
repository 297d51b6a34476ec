"""Users' data as runs saw it, kept so that later edits to their files change no queued job."""

import io

import numpy as np

from hmpipe.store.files import is_intact, open_zip, sealed_zip, write_files
from hmpipe.store.folder import Store


def write_rows(store: Store, digest: str, training: np.ndarray, held_out: np.ndarray) -> None:
    if not is_intact(store.recording(digest)):
        content = io.BytesIO()
        np.savez(content, training=training, held_out=held_out)
        write_files({store.recording(digest): sealed_zip(content.getvalue())})


def read_rows(store: Store, digest: str, part: str = "training") -> np.ndarray:
    with open_zip(store.recording(digest)) as archive, archive.open(f"{part}.npy") as file:
        return np.load(file)
