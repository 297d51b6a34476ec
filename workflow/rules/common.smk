import sys

from hmpipe.execute.orders import memory_mb, runtime_minutes
from hmpipe.workflow import Sweep

# The user's config is merged over config/config.yaml and validated here, before any job is planned.
SWEEP = Sweep(workflow.config_settings.configfiles, config, workflow.is_main_process)
EVERYTHING = SWEEP.outputs("report") if SWEEP.targets else []


def order(wildcards):
    return SWEEP.order(wildcards.results, wildcards.name)


def job_threads(wildcards):
    return order(wildcards)["threads"]


def job_memory(wildcards, threads, attempt):
    return memory_mb(order(wildcards), threads, attempt)


def job_runtime(wildcards, threads, attempt):
    return runtime_minutes(order(wildcards), threads, attempt)


def calibrations(wildcards):
    names = order(wildcards)["calibrations"]
    return [ancient(f"{wildcards.results}/calibrations/{name}.json") for name in names]
