"""The report: one HTML file that needs nothing else."""

import base64
from importlib import metadata
from typing import Any

import jinja2
import pandas as pd

from hmpipe.store.folder import Folder
from hmpipe.store.manifest import Manifest

MOST_FLAGGED = 500


def _number(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.4g}" if abs(value) >= 10 else f"{value:.3g}"


def page(
    folder: Folder,
    manifest: Manifest,
    sources: list[Manifest],
    scorecard: pd.DataFrame,
    flagged: pd.DataFrame,
) -> str:
    captions = [caption for source in sources for caption in source.captions]
    captions.sort(key=lambda caption: (not caption.name.startswith("fig"), caption.name))
    pictures = [(folder.root / f"figures/{caption.name}.png").read_bytes() for caption in captions]
    judged = scorecard[scorecard.kind != "part"].groupby(["circuit", "kind", "verdict"])
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hmpipe", "report"), autoescape=True
    )
    environment.filters["number"] = _number
    return environment.get_template("page.html").render(
        engine=manifest.settings.engine,
        scorecard=scorecard.fillna({"note": ""}).to_dict("records"),
        counts=judged.size().unstack(fill_value=0).to_dict("index"),
        figures=zip(captions, (base64.b64encode(png).decode() for png in pictures), strict=True),
        flagged_count=len(flagged),
        flagged=flagged.head(MOST_FLAGGED).to_html(
            index=False, na_rep="", border=0, float_format="{:g}".format
        ),
        most_flagged=MOST_FLAGGED,
        config=manifest.config,
        made_by=manifest.made_by,
        drawn_by=metadata.version("hmpipe"),
    )
