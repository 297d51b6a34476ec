"""One target's job: write its files, then the manifest that vouches for them."""

import importlib
import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hmpipe.store.folder import FORMAT_VERSION, Folder, read_json, write_atomically, write_json
from hmpipe.store.results import Results

TEXT = dict.fromkeys(
    ("circuit", "rule", "dataset", "group", "sweep", "variant", "flags", "claim", "note"), str
)
NAMING = (
    "sweep",
    "variant",
    "circuit",
    "rule",
    "tau2_ms",
    "dataset",
    "ratio",
    "sample_ms",
    "seed",
    "flags",
)


def write_table(folder: Folder, name: str, table: pd.DataFrame) -> None:
    write_atomically(folder.table(name), table.to_csv(index=False, float_format="%.6g").encode())


def read_table(folder: Folder, name: str) -> pd.DataFrame:
    return pd.read_csv(folder.table(name), dtype=TEXT, keep_default_na=False, na_values=[""])


def _forget(folder: Folder, target: str) -> None:
    """Remove what an earlier config drew, so that nothing stale is left on show."""
    for path in folder.manifests(target):
        old = read_json(path) or {"tables": [], "figures": []}
        path.unlink()
        stale = [folder.table(name) for name in old["tables"]]
        for file in stale + [
            folder.figure(f["name"], e) for f in old["figures"] for e in ("png", "pdf")
        ]:
            file.unlink(missing_ok=True)


def _experiment(folder: Folder, order: dict[str, Any]) -> dict[str, Any]:
    from hmpipe.figures.common import set_style

    target, results = order["target"], Results(folder, order["config"], order["series"])
    analysis, figures = (
        importlib.import_module(f"hmpipe.{room}.{target}") for room in ("analysis", "figures")
    )
    set_style(order["config"]["analysis"]["palette"])
    runs, flagged, captions = None, [], {}
    if f"{target}_runs" in order["tables"]:
        runs = analysis.runs(results)
        write_table(folder, f"{target}_runs", runs)
        named = runs.loc[
            runs["flags"] != "", [name for name in NAMING if name in runs]
        ].drop_duplicates()
        flagged = [
            {k: v for k, v in row.items() if pd.notna(v)} for row in named.to_dict("records")
        ]
    for figure in order["figures"]:
        name, about = figure["name"], dict(figure["about"])
        # A figure about one rule shows the others beside it, so it gets their runs too.
        focus = {"rule": about.pop("rule")} if "rule" in about else {}
        own = None if runs is None else runs[(runs[list(about)] == pd.Series(about)).all(axis=1)]
        table = getattr(analysis, figure["kind"])(results.where(**about), own, **focus)
        write_table(folder, name, table)
        np.random.seed(0)  # for seaborn's jitter
        drawing, captions[name] = getattr(figures, figure["kind"])(table)
        for extension, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            content = io.BytesIO()
            drawing.savefig(content, format=extension, metadata=metadata)
            drawing.set_layout_engine("none")  # Once is enough.
            write_atomically(folder.figure(name, extension), content.getvalue())
    return {"captions": captions, "flagged": flagged}


def _scorecard(folder: Folder, config: dict[str, Any], sources: dict[str, Any]) -> None:
    from hmpipe.analysis.scorecard import scorecard

    tables = {
        name: read_table(folder, f"{name}_runs") if source["series"] else None
        for name, source in sources.items()
    }
    write_table(folder, "scorecard", scorecard(tables, config["circuits"]))


def _report(folder: Folder, config: dict[str, Any], sources: dict[str, Any]) -> None:
    from hmpipe.report.page import page

    rows = [{"target": name, **row} for name, s in sources.items() for row in s.get("flagged", [])]
    columns = [c for c in ("target", *NAMING) if not rows or any(c in row for row in rows)]
    flagged = pd.DataFrame(rows, columns=columns)
    write_table(folder, "flagged_runs", flagged)
    html = page(folder, config, sources, read_table(folder, "scorecard"), flagged)
    write_atomically(folder.report, html.encode())


def draw(folder: Folder, order: dict[str, Any], output: Path) -> None:
    _forget(folder, order["target"])
    if summary := {"scorecard": _scorecard, "report": _report}.get(order["target"]):
        sources = {name: read_json(folder.manifest(m)) for name, m in order["sources"].items()}
        summary(folder, order["config"], sources)
    made = _experiment(folder, order) if order["series"] else {}
    write_json(output, {"format_version": FORMAT_VERSION, **order, **made})
