# The demo: every figure, from runs of full length that the whole paper uses too.
seeds: 3
tau2_sweep_ms: [1, 20, 30]
experiments:
  reward: {ratios: [0.25, 1, 4]}
  sample_duration: {shorter_ms: [100]}
