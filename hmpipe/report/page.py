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
    figures = [
        {
            "name": caption.name,
            "title": caption.title,
            "caption": caption.text,
            "png": base64.b64encode(
                (folder.root / f"figures/{caption.name}.png").read_bytes()
            ).decode(),
        }
        for source in sources
        for caption in source.captions
    ]
    judged = scorecard[scorecard.kind != "part"]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hmpipe", "report"), autoescape=True
    )
    environment.filters["number"] = _number
    return environment.get_template("page.html").render(
        engine=manifest.settings.engine,
        scorecard=scorecard.fillna({"note": ""}).to_dict("records"),
        counts=judged.groupby(["circuit", "kind", "verdict"])
        .size()
        .unstack(fill_value=0)
        .to_dict("index"),
        figures=sorted(
            figures, key=lambda figure: (not figure["name"].startswith("fig"), figure["name"])
        ),
        flagged_count=len(flagged),
        flagged=flagged.head(MOST_FLAGGED).to_html(
            index=False, na_rep="", border=0, float_format="{:g}".format
        ),
        most_flagged=MOST_FLAGGED,
        config=manifest.config,
        made_by=sorted({versions for source in sources for versions in source.made_by}),
        drawn_by=metadata.version("hmpipe"),
    )
