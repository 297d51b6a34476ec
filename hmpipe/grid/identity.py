"""A run's identity: a hash of its spec, and of the code that shapes its result."""

import ast
import functools
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hmpipe.config.spec import ComputationalModel, Plasticity, RunSpec, Tissue
from hmpipe.paths import PACKAGE


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def _essence(node: Any) -> Any:
    """A syntax tree less its docstrings, and less the empty fields that differ between Pythons."""
    if isinstance(node, list):
        bare_text = lambda n: isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant)  # noqa: E731
        return [_essence(child) for child in node if not bare_text(child)]
    if isinstance(node, ast.JoinedStr):
        return [_essence(part) for part in node.values if getattr(part, "value", None) != ""]
    if isinstance(node, ast.AST):
        fields = {k: _essence(v) for k, v in ast.iter_fields(node) if v is not None}
        return [type(node).__name__, {k: v for k, v in fields.items() if v != []}]
    return repr(node)


def _path(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    return next((p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()), None)


@functools.cache
def _read(path: Path) -> tuple[str, list[str]]:
    """A module's digest, and what it may import at its top level."""
    tree, imports = ast.parse(path.read_bytes()), []
    for node in tree.body:
        if isinstance(node, ast.ImportFrom):
            imports += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
    return digest(_essence(tree)), imports


@functools.cache
def code_of(*modules: str) -> dict[str, str]:
    """The digest of these modules, and of all that they import from hmpipe.

    ``hmpipe.config`` is left out: what it contributes are values, and those are in the spec.
    """
    found, waiting = {}, list(modules)
    while waiting:
        module = waiting.pop()
        ours = module.startswith("hmpipe.") and not module.startswith("hmpipe.config")
        path = _path(module) if ours else None
        if path and (name := path.relative_to(PACKAGE).as_posix()) not in found:
            found[name], imports = _read(path)
            waiting += imports
    return dict(sorted(found.items()))


def code_in(folders: Iterable[str]) -> str:
    """One digest for all the code and templates in some folders of the package."""
    paths = sorted(
        p for f in folders for p in (PACKAGE / f).rglob("*") if p.suffix in (".py", ".html")
    )
    return digest([_read(p)[0] if p.suffix == ".py" else p.read_text("utf-8") for p in paths])


def calibration_code() -> dict[str, str]:
    return code_of("hmpipe.model.calibration", "hmpipe.engines.fused")


def run_code(spec: RunSpec) -> dict[str, str]:
    model, protocol = spec.model, code_of(f"hmpipe.experiments.{spec.experiment}")
    if isinstance(model, ComputationalModel):
        return protocol | code_of("hmpipe.model.computational")
    if isinstance(model, Plasticity):
        return protocol | code_of(f"hmpipe.engines.{model.engine}")
    engine = f"hmpipe.engines.{model.tissue.engine}"
    return protocol | code_of("hmpipe.model.spiking", engine) | calibration_code()


def series_key(spec: RunSpec) -> str:
    """Shared by the runs that differ in their seed alone."""
    return digest([spec.model_dump(mode="json", exclude={"seed"}), run_code(spec)])


def calibration_key(tissue: Tissue) -> str:
    return digest([tissue.as_calibrated.model_dump(mode="json"), calibration_code()])
