__use_yte__: true
__definitions__:
  - from hmpipe import slurm
  - slurm.mend_plugin()
executor: slurm
jobs: 200
cores: 4096  # over all jobs; without it a job's threads are capped by the submitting machine
local-cores: 2
retries: 2   # each with more time and memory
latency-wait: 60
slurm-status-command: ?slurm.status_command()  # sacct where there is accounting, or else squeue
