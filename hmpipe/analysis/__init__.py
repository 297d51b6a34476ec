"""From stored runs to tables.

Each target has a module. Its ``runs(results)`` gives a row for each run, and a function for each
of its figures gives the table from which that figure is drawn.
"""
