"""Users' data as runs saw it, kept so that later edits to their files change no queued job."""

import io

import numpy as np

from hmpipe.datasets.recording import Recording, Scale
from hmpipe.store.files import is_intact, open_zip, sealed_zip, write_files
from hmpipe.store.folder import Store


def write_recording(store: Store, recording: Recording) -> None:
    path, content = store.recording(recording.digest), io.BytesIO()
    if not is_intact(path):
        scale = np.array(list(vars(recording.scale).values()))
        np.savez(content, training=recording.training, held_out=recording.held_out, scale=scale)
        write_files({path: sealed_zip(content.getvalue())})


def stored_recording(store: Store, digest: str) -> Recording:
    """Format 1 kept rates, and no scale."""
    with open_zip(store.recording(digest)) as archive:
        parts = {name: np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()}
    training, scale = parts["training.npy"], parts.get("scale.npy")
    return Recording(
        training,
        parts["held_out.npy"],
        Scale.of_rates(training.shape[1]) if scale is None else Scale(*scale),
    )


def read_rows(store: Store, digest: str) -> np.ndarray:
    return stored_recording(store, digest).training_hz
