"""The labels that tell the runs of an experiment apart."""

# Those that name an entry of the config, each with the key that selects it.
NAMING = {"circuit": "circuits", "rule": "rules", "dataset": "datasets"}
NUMERIC = ("tau2_ms", "ratio")
