"""A package for each experiment, listed in ``catalogue.py``.

In each, ``__init__.py`` declares the protocol, the runs and their cost, ``simulate.py`` does one
run, ``tables.py`` scores the runs, and ``figures.py`` draws. The declaration imports the other
three only when they are called, so that a plan waits for neither Brian2, xarray nor Matplotlib.
"""
