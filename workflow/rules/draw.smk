# A target's manifest has a hash in its name, so Snakemake knows when to redraw without its metadata.
for target in SWEEP.targets:

    rule:
        name:
            target
        input:
            SWEEP.inputs(target),
        output:
            [report(str(path), category=target) for path in SWEEP.shown(target)],
            SWEEP.unshown(target),
            manifest=SWEEP.folder.manifest(SWEEP.manifest(target)),
        log:
            SWEEP.folder.log(SWEEP.manifest(target)),
        localrule: True
        conda:
            "../../envs/hmpipe.yaml"
        params:
            python=sys.executable,
        shell:
            "exec {params.python:q} -m hmpipe.job --parent $PPID draw -- {output.manifest:q}"
