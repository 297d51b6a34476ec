"""Digests of the package's own code and of its libraries, by which a change to either is noticed."""

import ast
import functools
import platform
from importlib import metadata
from pathlib import Path

from hmpipe.paths import PACKAGE
from hmpipe.store.files import digest
from hmpipe.store.records import Code

LIBRARIES = ("brian2", "numba", "llvmlite", "numpy", "scipy", "sympy", "xarray", "zarr")
ONLY_SHOWING = ("analysis", "cli", "figures", "report", "scorecard")
ONLY_SHOWING_IN_EXPERIMENTS = ("tables.py", "panels.py", "figures.py")


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _drop_docstrings(node: ast.Module | ast.ClassDef | ast.FunctionDef) -> None:
    node.body = [statement for statement in node.body if not _is_text(statement)]
    for statement in node.body:
        if isinstance(statement, ast.ClassDef | ast.FunctionDef):
            _drop_docstrings(statement)


@functools.cache
def _parsed(path: Path) -> tuple[str, list[Path]]:
    """A module's digest without comments or docstrings, and the files that it may import."""
    tree, modules = ast.parse(path.read_bytes()), []
    _drop_docstrings(tree)
    for node in tree.body:
        if isinstance(node, ast.ImportFrom):
            modules += [str(node.module), *(f"{node.module}.{name.name}" for name in node.names)]
        elif isinstance(node, ast.Import):
            modules += [name.name for name in node.names]
    imported = [PACKAGE.parent / f"{module.replace('.', '/')}.py" for module in modules]
    return digest(ast.dump(tree)), imported


def _only_shows(path: Path) -> bool:
    room = path.relative_to(PACKAGE).parts[0]
    return room in ONLY_SHOWING or (
        room == "experiments" and path.name in ONLY_SHOWING_IN_EXPERIMENTS
    )


@functools.cache
def simulation_code() -> Code:
    """All that could shape a run: every module but those that only show results, and the libraries."""
    showing = set(filter(_only_shows, PACKAGE.rglob("*.py")))
    paths = sorted(set(PACKAGE.rglob("*.py")) - showing)
    for path in paths:  # which grows by those that the others turn out to use
        used = showing.intersection(_parsed(path)[1])
        paths += used
        showing -= used
    files = {path.relative_to(PACKAGE).as_posix(): _parsed(path)[0] for path in paths}
    libraries = {name: metadata.version(name) for name in LIBRARIES}
    libraries["python"] = ".".join(platform.python_version_tuple()[:2])
    return Code(digest=digest([files, libraries]), files=files, libraries=libraries)


def require_code(planned: Code, who: str, remedy: str) -> None:
    if simulation_code().digest != planned.digest:
        changes = planned.changes_to(simulation_code())
        raise RuntimeError(f"{who} differs from the plan ({changes}). {remedy}")


@functools.cache
def drawing_code() -> str:
    """Only the bytes count here, since a drawing is soon made again."""
    showing = [*filter(_only_shows, PACKAGE.rglob("*.py")), *PACKAGE.rglob("*.html")]
    return digest([simulation_code().digest, [p.read_text("utf-8") for p in sorted(showing)]])
