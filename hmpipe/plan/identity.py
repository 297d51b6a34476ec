"""What a spec means, however it is spelt, and the keys under which its results are stored."""

import functools
import re

from pydantic import JsonValue

from hmpipe.config.spec import Microcircuit, RunSpec
from hmpipe.experiments.catalogue import run_kind
from hmpipe.plan.code import simulation_code
from hmpipe.store.files import digest

NEEDLESS_SPACE = re.compile(r"(?<!\w) | (?!\w)")


def _plain(value: JsonValue) -> JsonValue:
    """With no space in equations but those between words, and every number as a float."""
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, str):
        return NEEDLESS_SPACE.sub("", value)
    return value + 0.0 if isinstance(value, int | float) else value


def meaning(spec: RunSpec) -> JsonValue:
    """Shared by the runs that differ in their seed alone."""
    typed = spec.model_copy(update={"protocol": spec.protocol.as_a(run_kind(spec).protocol)})
    return _plain(typed.model_dump(mode="json", exclude={"seed"}))


def spec_digest(spec: RunSpec) -> str:
    return digest(meaning(spec))


def series_key(spec: RunSpec) -> str:
    """Where the present code starts a series. One that earlier code began keeps its key."""
    return digest([spec_digest(spec), simulation_code().digest])


@functools.cache
def calibration_key(microcircuit: Microcircuit) -> str:
    values = _plain(microcircuit.as_calibrated.model_dump(mode="json"))
    return digest([values, simulation_code().digest])
