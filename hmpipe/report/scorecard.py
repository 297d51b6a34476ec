"""The scorecard, from the tables of the targets that it judges."""

import pandas as pd

from hmpipe.analysis.scorecard import scorecard
from hmpipe.report.spreadsheet import read_table
from hmpipe.store.folder import Folder
from hmpipe.store.manifest import Manifest


def scorecard_table(folder: Folder, manifest: Manifest, sources: list[Manifest]) -> pd.DataFrame:
    tables = {s.target: read_table(folder, f"{s.target}_runs") for s in sources if s.series}
    return scorecard(tables, manifest.settings.circuits)
