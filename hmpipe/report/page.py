"""The report: one HTML file that needs nothing else."""

import base64
import re
from typing import Any

import jinja2
import pandas as pd
import yaml

from hmpipe.execute.fingerprint import fingerprint
from hmpipe.store.folder import Folder

MOST_FLAGGED = 500


def _number(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.4g}" if abs(value) >= 10 else f"{value:.3g}"


def _title(figure: dict[str, Any]) -> str:
    number = re.match(r"fig0?(\d+)([a-d]*)_", figure["name"])
    head = (
        f"Figure {number[1]}{number[2].upper()}"
        if number
        else figure["kind"].replace("_", " ").capitalize()
    )
    return f"{head} ({', '.join(figure['about'].values())})"


def page(
    folder: Folder,
    config: dict[str, Any],
    sources: dict[str, Any],
    scorecard: pd.DataFrame,
    flagged: pd.DataFrame,
) -> str:
    figures = [
        {
            "name": figure["name"],
            "title": _title(figure),
            "caption": source["captions"][figure["name"]],
            "png": base64.b64encode(folder.figure(figure["name"], "png").read_bytes()).decode(),
        }
        for source in sources.values()
        for figure in source["figures"]
    ]
    judged = scorecard[scorecard.kind != "part"]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hmpipe", "report"), autoescape=True
    )
    environment.filters["number"] = _number
    return environment.get_template("page.html").render(
        engine=config["engine"],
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
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None),
        versions=fingerprint(),
    )
