"""The measures, and the shapes of table, that the experiments share."""
