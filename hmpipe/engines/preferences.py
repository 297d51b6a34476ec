"""Keep a user's Brian2 preferences, from a file or from their session, out of every run."""

import contextlib
import functools
import threading
from collections.abc import Iterator

import brian2 as b2

_ONE_AT_A_TIME = threading.RLock()  # Preferences and the active device are global to a process.


@functools.cache
def _ours(dtype: type) -> dict[str, object]:
    ours = {
        f"{category}.{name}": preference.default
        for category, (preferences, _) in b2.prefs.pref_register.items()
        for name, preference in preferences.items()
        if category != "logging"
    }
    ours["core.default_float_dtype"] = dtype
    # Stated in full, since a user who edits this list in place edits Brian2's default too.
    schedule = ["start", "groups", "thresholds", "synapses", "resets", "end"]
    ours["core.network.default_schedule"] = schedule
    ours["devices.cpp_standalone.extra_make_args_unix"] = ["-j1"]  # A worker has one core.
    return ours


@contextlib.contextmanager
def own_preferences(dtype: type) -> Iterator[None]:
    """Brian2's defaults for all but logging, and afterwards the user's preferences again."""
    with _ONE_AT_A_TIME:
        theirs = dict(b2.prefs.prefs)
        b2.prefs.prefs.update(_ours(dtype))
        try:
            yield
        finally:
            b2.prefs.prefs.update(theirs)
