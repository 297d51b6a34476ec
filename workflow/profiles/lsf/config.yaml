# LSF 10.1. For a queue or a project, copy this folder and add to bsub's options.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  {sys.executable:q} -m hmpipe.scheduler $PPID lsf
  bsub -o .snakemake/log/%J.out -J hmpipe.{rule} -n {threads} -W {resources.runtime}
  -M {resources.mem_mb}MB -R 'span[hosts=1] rusage[mem={resources.mem_mb}MB]'
cluster-generic-cancel-cmd: "true"  # hmpipe.scheduler cancels the jobs that it submitted
jobs: 200
cores: 4096  # over all jobs; without it a job's threads are capped by the submitting machine
local-cores: 2
retries: 2   # each with more time and memory
latency-wait: 60
