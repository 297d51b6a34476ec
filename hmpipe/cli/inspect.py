"""``hmpipe inspect``: replay one run, check it against its file, and draw its insides."""

from argparse import Namespace
from pathlib import Path

from hmpipe.api import make_spec
from hmpipe.cli.options import plan_for
from hmpipe.config.spec import RunSpec
from hmpipe.execute.replay import replay
from hmpipe.execute.run import quieten_brian, root_cause
from hmpipe.figures.common import set_style
from hmpipe.figures.inspection import inspection
from hmpipe.grid.holdings import describe
from hmpipe.grid.identity import run_code
from hmpipe.store.files import StoreError
from hmpipe.store.folder import SUFFIX, SeriesFolder, Store
from hmpipe.store.recordings import read_rows
from hmpipe.store.zarr_zip import read

LABELS = ("circuit", "rule", "dataset", "tau2_ms", "ratio")


def _locate(arguments: Namespace) -> Path:
    if arguments.run.endswith(SUFFIX):
        return Path(arguments.run).resolve()
    plan = plan_for(arguments)
    labels = {label: value for label in LABELS if (value := getattr(arguments, label)) is not None}
    spec = make_spec(arguments.run, config=plan.study, **labels)
    return plan.holdings.of(spec).folder.run(arguments.seed).resolve()


def main(arguments: Namespace) -> None:
    path = _locate(arguments)
    seed, series = path.name.removesuffix(SUFFIX), SeriesFolder(path.parent)
    stored = read(path) if path.exists() else None
    if stored is not None:
        described, code = stored.attrs["spec"], stored.attrs["provenance"]["code"]
        calibration = stored.attrs["calibration"]
    elif seed.isdecimal() and series.failure(int(seed)).exists() and (found := describe(series)):
        described, code, calibration = found.spec | {"seed": seed}, found.code, found.calibration
    else:
        raise StoreError(f"{path} is not stored; run its target first")
    spec, folder = (
        RunSpec.model_validate(described),
        Store(path.parents[min(3, len(path.parents) - 1)]),
    )
    quieten_brian()
    rows = {digest: read_rows(folder, digest) for digest in spec.recordings}
    try:
        run, spikes = replay(spec, calibration, rows)
    except Exception as error:
        raise RuntimeError(f"the replay fails with {root_cause(error)}") from error
    if stored is not None and not run.equals(stored):
        changed = [name for name, digest in run_code(spec).items() if code.get(name) != digest]
        cause = (
            f"{', '.join(changed)} changed"
            if changed
            else "it was made on another kind of CPU, or with other library versions"
        )
        raise RuntimeError(f"the replay differs from the stored run, because {cause}")
    output = (
        arguments.output
        or folder.root / "inspect" / f"{spec.experiment}_{path.parent.name[:8]}_{seed}.png"
    )
    if output.suffix not in (".png", ".pdf"):
        raise RuntimeError(f"--output {output} should end in .png or .pdf")
    output.parent.mkdir(parents=True, exist_ok=True)
    set_style("colorblind")
    inspection(run, spikes).savefig(output)
    print(
        "The run no longer fails."
        if stored is None
        else "The replay equals the stored run exactly.",
        f"See {output}",
    )
