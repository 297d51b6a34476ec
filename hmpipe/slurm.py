"""What the Slurm profile calls as Snakemake reads it."""

import logging
from contextlib import suppress

import snakemake_executor_plugin_slurm as plugin
from snakemake_executor_plugin_slurm import job_status_query

from hmpipe.scheduler import NoAnswer, ask


def status_command() -> str:
    """``sacct`` is installed on clusters without accounting too, where it only fails."""
    with suppress(OSError, NoAnswer):
        if ask("sacct", "--allocations", "--clusters=all", "--name=hmpipe").returncode == 0:
            return "sacct"
    return "squeue"


async def _query(command: str, logger: logging.Logger) -> tuple[dict[str, str], float]:
    states, seconds = await job_status_query.query_job_status(command, logger)
    if states is None:
        logger.warning("hmpipe: Slurm does not answer, and will be asked again.")
        return {}, 0
    return {job: state.partition(" ")[0] for job, state in states.items()}, seconds


def mend_plugin() -> None:
    """Up to 2.8 at least, the plugin waits for ever in two cases.

    It takes ``sacct``'s "CANCELLED by 1000" for a running job, and it forgets all its jobs when a
    round of queries fails.
    """
    plugin.query_job_status = _query
