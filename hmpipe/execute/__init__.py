"""Carry out a plan: the jobs that Snakemake starts, and the Dask workers that they use."""
