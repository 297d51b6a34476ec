"""Our results beside the paper's claims and numbers, from the experiments' tables of runs."""
