"""From a config to the specs of runs, and what such runs cost."""
