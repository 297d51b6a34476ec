"""Write out a target: its tables and figures, the scorecard, or the one-file report."""
