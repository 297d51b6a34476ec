"""One sweep at a time in a results folder."""

import fcntl
import os
import socket
import sys
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

LOCK = ".lock"


def _holder(path: Path) -> Path:
    return path.with_name(f"{path.name}.holder")


def hold(path: Path) -> BaseFileLock:
    """Wait for a lock. It ends with its process, however that ends, wherever there is ``flock``."""
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(
            f"hmpipe: waiting for {who_holds(path)}. If that has ended, delete {path}",
            file=sys.stderr,
            flush=True,
        )
        lock.acquire()
    _holder(path).write_text(f"process {os.getpid()} on {socket.gethostname()}")
    return lock


def who_holds(path: Path) -> str:
    if _holder(path).exists():
        return f"another sweep, {_holder(path).read_text(errors='replace')}"
    return "another sweep"


def is_held(path: Path) -> bool:
    """This only reads, so it works in a folder that cannot be written."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except OSError:  # It is held, or there is no flock here, and the file itself is the lock.
        return True
    return False
