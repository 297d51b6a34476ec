# PBS Pro and OpenPBS. For a queue or an account, copy this folder and add to qsub's options.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  {sys.executable:q} -m hmpipe.scheduler $PPID pbs
  qsub -V -j oe -o .snakemake/log/ -m n -S /bin/sh
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime=$(({resources.runtime} * 60))
cluster-generic-cancel-cmd: "true"  # hmpipe.scheduler cancels the jobs that it submitted
jobs: 200
cores: 4096  # over all jobs; without it a job's threads are capped by the submitting machine
local-cores: 2
retries: 2   # each with more time and memory
latency-wait: 60
