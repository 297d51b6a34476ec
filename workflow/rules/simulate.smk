# Runs are not outputs: Snakemake deletes a job's outputs before it starts and when it fails.


rule calibrate:
    output:
        "{results}/calibrations/{name}.json",
    log:
        "{results}/logs/{name}.log",
    priority: 2
    conda:
        "../../envs/hmpipe.yaml"
    resources:
        mem_mb=job_memory,
        runtime=job_runtime,
    params:
        python=sys.executable,
    shell:
        "exec {params.python:q} -m hmpipe.job --parent $PPID calibrate -- {output:q}"


rule simulate:
    input:
        calibrations,
    output:
        "{results}/cells/{name}.zarr.zip",
    log:
        "{results}/logs/{name}.log",
    priority: 1
    conda:
        "../../envs/hmpipe.yaml"
    threads: job_threads
    resources:
        mem_mb=job_memory,
        runtime=job_runtime,
    params:
        python=sys.executable,
    shell:
        "exec {params.python:q} -m hmpipe.job --parent $PPID --cores {threads} simulate -- {output:q}"
