"""Frozen, validated parameters, with their units and provenance."""
