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
from hmpipe.grid.identity import run_code, series_key
from hmpipe.store.folder import FAILED, SUFFIX, Folder, StoreError, read_json
from hmpipe.store.recordings import digests, read_rows
from hmpipe.store.zarr_zip import read

LABELS = ("circuit", "rule", "dataset", "tau2_ms", "ratio")


def _locate(arguments: Namespace) -> Path:
    if arguments.run.endswith(SUFFIX):
        return Path(arguments.run).resolve()
    plan = plan_for(arguments)
    labels = {label: value for label in LABELS if (value := getattr(arguments, label)) is not None}
    spec = make_spec(arguments.run, config=plan.study, **labels)
    return plan.folder.run(spec.experiment, series_key(spec), arguments.seed).resolve()


def main(arguments: Namespace) -> None:
    path = _locate(arguments)
    seed = path.name.removesuffix(SUFFIX)
    stored = read(path) if path.exists() else None
    if stored is not None:
        described, code = stored.attrs["spec"], stored.attrs["provenance"]["code"]
    elif path.with_name(f"{seed}{FAILED}").exists():
        series = read_json(path.with_name("series.json"))
        described, code = series["spec"] | {"seed": int(seed)}, series["code"]
    else:
        raise StoreError(f"{path} is not stored; run its target first")
    spec, folder = (
        RunSpec.model_validate(described),
        Folder(path.parents[min(3, len(path.parents) - 1)]),
    )
    quieten_brian()
    rows = {digest: read_rows(folder, digest) for digest in digests(described)}
    try:
        calibration = None if stored is None else stored.attrs["calibration"]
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
