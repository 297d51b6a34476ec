# For PBS, SGE or LSF. Copy this folder, and keep the submit command that fits.
executor: cluster-generic
# PBS Pro
cluster-generic-submit-cmd: >-
  qsub -V -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime=$(({resources.runtime} * 60))
# SGE, where memory is counted for each slot
#   qsub -V -cwd -terse -pe smp {threads} -l h_rt=$(({resources.runtime} * 60)) -l mem_free=$(({resources.mem_mb} / {threads}))M
# LSF
#   bsub -n {threads} -R 'span[hosts=1]' -M {resources.mem_mb}MB -W {resources.runtime}
jobs: 200
cores: 4096  # over all jobs; without it a job's threads are capped by the submitting machine
local-cores: 2
retries: 2   # each with more time and memory
latency-wait: 60
