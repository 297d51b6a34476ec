"""The one way to write a stored file, and the one way to verify it.

A file ends with a seal: the SHA-256 of all that comes before. In JSON the seal is the last key, and
in a zip it is the comment, so other programs read both as usual.
"""

import contextlib
import hashlib
import io
import json
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

PARTIAL = ".partial"
END_OF_ZIP = b"PK\x05\x06"


class StoreError(OSError):
    """A stored file cannot be used. The message says what to do."""


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(value: object) -> str:
    """A short name for anything that JSON can hold."""
    return checksum(json.dumps(value, sort_keys=True).encode())[:20]


def _seal(body: bytes) -> bytes:
    return f'"sha256": "{checksum(body)}"}}'.encode()


SEAL_SIZE = len(_seal(b""))


def sealed_json(text: str) -> bytes:
    body = text.removesuffix("}").rstrip().encode() + b",\n "
    return body + _seal(body)


def sealed_zip(content: bytes) -> bytes:
    body = content[:-2] + SEAL_SIZE.to_bytes(2, "little")  # the length of the comment
    return body + _seal(body)


def _is_sound_version_1(content: bytes) -> bool:
    """Format 1 has no seals. Its zips are checked entry by entry, and its JSON must parse."""
    end = content[-22:]
    try:
        if not end.startswith(END_OF_ZIP):
            fields = json.loads(content)
            return "sha256" not in fields and fields.get("format_version", 1) == 1
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = [archive.read(entry) for entry in archive.infolist()]
        return len(entries) % 2**16 == int.from_bytes(end[10:12], "little")
    except Exception:  # Damage can take any form.
        return False


def read_verified(path: Path) -> bytes | None:
    """The content, or None for a file that is absent or damaged."""
    try:
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    is_sealed = content[-SEAL_SIZE:] == _seal(content[:-SEAL_SIZE])
    return content if is_sealed or _is_sound_version_1(content) else None


def is_intact(path: Path) -> bool:
    return read_verified(path) is not None


def open_zip(path: Path) -> zipfile.ZipFile:
    content = read_verified(path)
    if content is None:
        raise StoreError(f"{path} is missing or damaged. Run its target again, which repairs it.")
    return zipfile.ZipFile(io.BytesIO(content))


@contextlib.contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of ``path`` if all goes well."""
    draft = path.with_name(uuid.uuid4().hex + PARTIAL)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Each file is left whole or as it was. All are on disk before the first takes its place."""
    with contextlib.ExitStack() as drafts:
        for path in reversed(list(contents)):
            drafts.enter_context(draft_of(path)).write_bytes(contents[path])
