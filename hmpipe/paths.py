"""Where the package finds its own files."""

from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries config/, envs/ and workflow/ inside the package. In a checkout they are beside it.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
# How ``hmpipe run`` names the config to the Snakefile, so that Snakemake does not parse it its own way.
CONFIG_VARIABLE = "HMPIPE_CONFIG"
