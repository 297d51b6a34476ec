"""One protocol a module. Each has ``run(bench)``, which gives the run's ``xarray.Dataset``."""
