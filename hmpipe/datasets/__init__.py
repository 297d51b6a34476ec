"""Distributions of rates: drawing from them, their bin probabilities, and files of recordings."""
