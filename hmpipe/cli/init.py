"""``hmpipe init``: a folder with a starter config, and examples to copy from."""

from argparse import Namespace

from hmpipe.datasets.example import example_csv
from hmpipe.paths import BUNDLED


def main(arguments: Namespace) -> None:
    folder, shipped = arguments.folder, BUNDLED / "config"
    files = {
        "config.yaml": (shipped / "starter.yaml").read_bytes(),
        "config.schema.json": (shipped / "config.schema.json").read_bytes(),
        "examples/recording.csv": example_csv().encode(),
        **{
            f"examples/{path.name}": path.read_bytes()
            for path in sorted((shipped / "examples").iterdir())
        },
    }
    for name in files:
        if (folder / name).exists():
            raise FileExistsError(
                f"{folder / name} exists, and nothing was written; choose another folder"
            )
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    print(f"Wrote {folder / 'config.yaml'}. In that folder, try 'hmpipe run generative'.")
