"""Draw a target: make all its files in memory, then put them in the place of the last ones."""

import importlib
import io
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hmpipe.figures.common import set_style
from hmpipe.grid.drawings import Drawing, is_drawn
from hmpipe.grid.holdings import Holdings
from hmpipe.grid.targets import SUMMARIES, TARGETS
from hmpipe.report.page import page
from hmpipe.report.scorecard import scorecard_table
from hmpipe.report.spreadsheet import as_csv, read_table
from hmpipe.store.files import checksum, is_intact, write_files
from hmpipe.store.folder import Folder, Store
from hmpipe.store.manifest import Caption, Flagged, Manifest, last_drawn
from hmpipe.store.results import Results


@dataclass
class Made:
    files: dict[str, bytes] = field(default_factory=dict)
    captions: list[Caption] = field(default_factory=list)
    flagged: list[Flagged] = field(default_factory=list)


def _experiment(store: Store, manifest: Manifest) -> Made:
    target, results, made = manifest.target, Results.of(store, manifest), Made()
    analysis, figures = (
        importlib.import_module(f"hmpipe.{room}.{target}") for room in ("analysis", "figures")
    )
    set_style(manifest.settings.analysis.palette)
    for stored in results:
        stored.stack()
    runs = None
    if TARGETS[target].has_run_table:
        runs = analysis.runs(results)
        made.files[f"tables/{target}_runs.csv"] = as_csv(runs)
        flagged = runs.loc[runs["flags"] != "", list(Flagged.model_fields)].drop_duplicates()
        made.flagged = [Flagged(**row) for row in flagged.to_dict("records")]
    for figure in TARGETS[target].figures(list(manifest.series)):
        name, about = figure.name, dict(figure.about)
        # A figure about one rule shows the others beside it, so it gets their runs too.
        focus = {"rule": about.pop("rule")} if "rule" in about else {}
        own = None if runs is None else runs[(runs[list(about)] == pd.Series(about)).all(axis=1)]
        table = getattr(analysis, figure.kind)(results.where(**about), own, **focus)
        made.files[f"tables/{name}.csv"] = as_csv(table)
        np.random.seed(0)  # for seaborn's jitter
        drawing, text = getattr(figures, figure.kind)(table)
        made.captions.append(Caption(name=name, title=figure.title, text=text))
        for extension, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            content = io.BytesIO()
            drawing.savefig(content, format=extension, metadata=metadata)
            drawing.set_layout_engine("none")  # Once is enough.
            made.files[f"figures/{name}.{extension}"] = content.getvalue()
    return made


def _flagged_table(sources: list[Manifest]) -> pd.DataFrame:
    rows = []
    for source in sources:
        named = {series.key: series.labels | series.point for series in source.series}
        for run in source.flagged:
            rows.append({"target": source.target, **named[run.key], **run.model_dump()})
    table = pd.DataFrame(rows).dropna(axis=1, how="all")
    last = list(Flagged.model_fields)
    return table.reindex(
        columns=["target", *(c for c in table if c not in ["target", *last]), *last]
    )


def _summary(folder: Folder, manifest: Manifest) -> Made:
    sources = list(filter(None, (last_drawn(folder, target) for target in manifest.sources)))
    if manifest.target == "scorecard":
        return Made({"tables/scorecard.csv": as_csv(scorecard_table(folder, manifest, sources))})
    flagged = _flagged_table(sources)
    html = page(folder, manifest, sources, read_table(folder, "scorecard"), flagged)
    return Made({"tables/flagged_runs.csv": as_csv(flagged), "report.html": html.encode()})


def _remove(folder: Folder, target: str, but: Manifest | None = None) -> None:
    """The files that a target was last drawn to, except those that are about to be replaced."""
    old = last_drawn(folder, target)
    for name in set(old.files if old else ()).difference(but.files if but else ()):
        (folder.root / name).unlink(missing_ok=True)
    for path in folder.manifests(target):
        if but is None or path != folder.manifest(target):
            path.unlink(missing_ok=True)


def draw(folder: Folder, store: Store, manifest: Manifest) -> None:
    """A drawing that fails leaves the last one. One that is killed no longer fits its manifest."""
    if manifest.target in SUMMARIES:
        made = _summary(folder, manifest)
    else:
        made = _experiment(store, manifest) if manifest.series else Made()
    manifest = manifest.model_copy(
        update={
            "files": {name: checksum(content) for name, content in made.files.items()},
            "captions": tuple(made.captions),
            "flagged": tuple(made.flagged),
        }
    )
    for summary in SUMMARIES:
        old = last_drawn(folder, summary)
        if old and old.sources.get(manifest.target, manifest.digest) != manifest.digest:
            _remove(folder, summary)  # It sums up what is no longer there.
    _remove(folder, manifest.target, but=manifest)
    files = {folder.root / name: content for name, content in made.files.items()}
    write_files({folder.manifest(manifest.target): manifest.sealed(), **files})


def bring_up_to_date(folder: Folder, holdings: Holdings, drawing: Drawing) -> None:
    """A summary's sources are looked at again, since another sweep may have had its turn between."""
    for source in drawing.sources:
        if not is_drawn(folder, source.manifest(holdings)):
            bring_up_to_date(folder, holdings, source)
    manifest = drawing.manifest(holdings)
    missing = sum(len(series.failed) for series in manifest.series)
    if missing and not TARGETS[drawing.target].shows_gaps:
        raise RuntimeError(
            f"{drawing.target} is not drawn, since it lacks {missing:,} of its runs."
        )
    for series in drawing.series:
        holding = holdings.of(series.spec)
        if holding.description and not is_intact(holding.folder.description):
            labelled = holding.description.model_copy(update={"labels": series.labels})
            labelled.write(holding.folder.description)
    draw(folder, holdings.store, manifest)
