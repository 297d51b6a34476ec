"""What the processor offers. It decides how a result is computed, and never which result."""

from numba.core.registry import cpu_target


def machine() -> tuple[str, str, str]:
    """The architecture, the model and the features for which Numba compiles."""
    return cpu_target.target_context.codegen().magic_tuple()


def has(feature: str) -> bool:
    return f"+{feature}" in machine()[2].split(",")
