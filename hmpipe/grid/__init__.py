"""From a config to runs: their specs, their identity, their cost, and the jobs that make them."""
