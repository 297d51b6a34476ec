"""hmpipe from Python."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hmpipe.config.base import ConfigError
from hmpipe.config.root import suggestion
from hmpipe.config.spec import RunSpec
from hmpipe.grid.study import Study
from hmpipe.grid.targets import TARGETS
from hmpipe.store.folder import Folder, StoreError, read_json
from hmpipe.store.results import Results
from hmpipe.store.zarr_zip import read

_ROWS: dict[str, np.ndarray] = {}  # of the data files that specs were made from, by digest


def open_run(path: str | Path) -> xr.Dataset:
    """One file under ``runs/``, with its spec, calibration and provenance as attributes."""
    return read(Path(path))


def open_runs(
    results_dir: str | Path, target: str, *, role: str | None = None, **labels: Any
) -> xr.Dataset:
    """The runs from which a target was last drawn, with a dimension for each label and for ``seed``.

    ``labels`` select, as in ``rule="bcm"`` or ``sweep="short_samples"``. A target with two kinds of
    run gives its first, unless ``role`` names the other: ``"untrained"`` in ``generative``,
    ``"delta_rule"`` in ``tau2``, or ``"decoding"`` in ``ablation``.
    """
    folder = Folder(Path(results_dir).expanduser())
    manifest = next(filter(None, map(read_json, folder.manifests(target))), None)
    if manifest is None or not manifest["series"]:
        hint = (
            f"run 'hmpipe run {target}' first" if target in TARGETS else suggestion(target, TARGETS)
        )
        raise StoreError(f"{folder.root} has no runs of '{target}'; {hint}")
    results = Results(folder, manifest["config"], manifest["series"]).where(**labels)
    if results.entries:
        results = results.where(role=role or results.entries[0]["role"])
    if not results.entries:
        raise StoreError(f"No run of '{target}' has {labels | {'role': role}}")
    index = pd.DataFrame([{**s.labels, **s.labels.get("point", {})} for s in results])
    index = index.drop(columns="point", errors="ignore").astype({"tau2_ms": float})
    # A label that follows from another, as τ2 from the rule, is a coordinate and no dimension.
    follows = {
        name: by
        for name, by in (("tau2_ms", "rule"), ("group", "dataset"))
        if by in index and index.groupby(by)[name].nunique(dropna=False).max() == 1
    }
    dimensions = [name for name in index if name not in follows]
    flat = xr.concat(
        [stored.load() for stored in results],
        "series",
        data_vars="all",
        coords="minimal",
        compat="override",
        join="outer",
    )
    coordinates = xr.Coordinates.from_pandas_multiindex(
        pd.MultiIndex.from_frame(index[dimensions]), "series"
    )
    runs = flat.assign_coords(coordinates).unstack("series").transpose(*dimensions, "seed", ...)
    for name, by in follows.items():
        runs.coords[name] = (
            by,
            index.groupby(by)[name].first().reindex(runs[by].values).to_numpy(),
        )
    return runs.assign_attrs(target=target, engine=manifest["config"]["engine"])


def make_spec(
    experiment: str = "generative",
    *,
    seed: int = 0,
    config: str | Path | Mapping[str, Any] | Study | None = None,
    **labels: Any,
) -> RunSpec:
    """The spec of one run, chosen by its labels from the grid of a config file or mapping."""
    if experiment not in TARGETS:
        raise ConfigError(
            f"There is no experiment '{experiment}'; {suggestion(experiment, TARGETS)}"
        )
    if isinstance(config, str | Path):
        config = Study.load([config])
    study = config if isinstance(config, Study) else Study.load([], config)
    selects = {"circuit": "circuits", "rule": "rules", "dataset": "datasets", "tau2_ms": "tau2_ms"}
    study = study.varied(
        {selects[label]: value for label, value in labels.items() if label in selects}
    )
    found = [
        s for s in TARGETS[experiment].expansions[0](study) if labels.items() <= s.labels.items()
    ]
    if len(found) != 1:
        open_labels = [
            key
            for s in found[:1]
            for key in s.labels
            if any(o.labels[key] != s.labels[key] for o in found)
        ]
        hint = (
            f"also give {', '.join(k for k in open_labels if k != 'group')}"
            if found
            else "check them"
        )
        raise ConfigError(f"{len(found)} runs of {experiment} have the labels {labels}; {hint}")
    _ROWS.update({digest: recording.training for digest, recording in study.recordings.items()})
    return found[0].spec.model_copy(update={"seed": seed})


def run_spec(spec: RunSpec) -> xr.Dataset:
    """Simulate one run in this process, as the pipeline would. Nothing is stored."""
    from hmpipe.execute.run import simulate

    return simulate(spec, rows=_ROWS)


def build_network(spec: RunSpec) -> Any:
    """A spec's wired and calibrated ``brian2.Network``, with the inputs of its whole training.

    Pools are named T, B, M, O, E and I, and projections by their two pools, as ``network["IM"]``.
    This makes ``fused`` the active Brian2 device.
    """
    import brian2

    import hmpipe.device  # noqa: F401 (registers the device)
    from hmpipe.execute.run import calibration_for
    from hmpipe.experiments.bench import Bench
    from hmpipe.model.network import build

    if spec.tissue is None or spec.training is None:
        raise ConfigError("Only a spiking machine has such a network; choose a rule such as bcm")
    machine = Bench(spec, calibration_for(spec.tissue), _ROWS).machine()
    _, rate_hz, inputs = machine.schedule(np.arange(machine.samples))
    brian2.set_device("fused")
    blueprint = build(replace(machine.circuit.structure, rows=machine.samples))
    for name, variable in blueprint.settable().items():
        variable.set_value(machine.circuit.simulation.values[name])
    for name, table in blueprint.tables.items():
        table.values[:] = {**inputs, "rate": rate_hz}[name.removesuffix("_table")]
    return blueprint.network
