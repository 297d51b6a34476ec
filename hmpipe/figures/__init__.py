"""From tables to figures. Each function draws one table, and returns the figure and its caption."""
