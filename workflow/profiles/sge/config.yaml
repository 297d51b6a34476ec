# Grid Engine, which counts memory for each slot. For a queue, or a parallel environment
# other than smp, copy this folder and change qsub's options.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  {sys.executable:q} -m hmpipe.scheduler $PPID sge
  qsub -terse -V -cwd -j y -o .snakemake/log/ -S /bin/sh
  -pe smp {threads} -l h_rt=$(({resources.runtime} * 60))
  -l mem_free=$((({resources.mem_mb} + {threads} - 1) / {threads}))M
cluster-generic-cancel-cmd: "true"  # hmpipe.scheduler cancels the jobs that it submitted
jobs: 200
cores: 4096  # over all jobs; without it a job's threads are capped by the submitting machine
local-cores: 2
retries: 2   # each with more time and memory
latency-wait: 60
