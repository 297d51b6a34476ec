"""The protocol of each experiment."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from hmpipe.config.base import Frozen, Name, Real, Whole, parameter, setting


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple | dict) else [value]


def selection(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """A list that selects has no order."""
    if not values:
        raise ValueError("is empty; list at least one")
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice; remove one")
    return tuple(sorted(values))


SELECTS = (BeforeValidator(as_list), AfterValidator(selection))
Names = Annotated[tuple[Name, ...], *SELECTS]
Positives = Annotated[tuple[Annotated[Real, Field(gt=0)], ...], *SELECTS]
Amounts = Annotated[tuple[Annotated[Real, Field(ge=0)], ...], *SELECTS]
Fractions = Annotated[tuple[Annotated[Real, Field(ge=0, le=1)], ...], *SELECTS]


def _steps(first: float, step: float, count: int) -> tuple[float, ...]:
    return tuple(round(first + k * step, 9) * 1.0 for k in range(count))


class Generative(Frozen):
    test_samples: Whole = parameter(
        2000, "published", "Samples drawn after training", ge=10, le=10**6
    )

    test_sample_ms: Real = parameter(
        500,
        "published",
        "Length of each, as the nearest whole number of training samples",
        gt=0,
        le=60_000,
    )


class DeltaRule(Frozen):
    targets_hz: Amounts = parameter(_steps(10, 5, 11), "assumed", "Target rates, r_T")
    first_weights: Amounts = parameter(_steps(0, 0.2, 11), "assumed", "First gains I→M, w_start")
    input_hz: Real = parameter(20, "published", "Rate of the E and I inputs", gt=0, le=200)
    duration_s: Real = parameter(50, "published", "Length of learning", gt=0, le=10**4)
    measure_s: Real = parameter(5, "assumed", "Time over which r_O is measured", gt=0, le=10**4)
    eta_factor: Real = parameter(10, "published", "η, as a multiple of the machine's", gt=0)


class Kernels(Frozen):
    pre_hz: Positives = parameter(_steps(10, 10, 8), "assumed", "Presynaptic rates")
    post_hz: Positives = parameter(_steps(10, 5, 13), "assumed", "Postsynaptic rates")
    duration_s: Real = parameter(200, "assumed", "Length of each pair of trains", gt=0, le=10**4)
    suppression: Real = parameter(
        0.8,
        "assumed",
        "Share of its rate that a correlated train loses at a presynaptic spike",
        gt=0,
        le=1,
    )
    recovery_ms: Real = parameter(10, "assumed", "Time constant of its recovery", gt=0)
    extreme_tau2_ms: Positives = parameter(
        (1.0, 30.0), "published", "The τ2 that Figure 11 compares"
    )


class Decoding(Frozen):
    test_samples: Whole = parameter(500, "assumed", "Positions decoded", ge=10, le=10**6)
    phases_factor: Real = parameter(
        0.2,
        "published",
        "Computational phases, as a multiple of computational.phases",
        gt=0,
        le=100,
    )


class Sleep(Frozen):
    eta_factor: Real = parameter(0.5, "assumed", "η in training, as a multiple of the usual", gt=0)
    sleep_eta_factor: Real = parameter(
        3, "assumed", "η in extra sleep, as a multiple of the usual", gt=0
    )
    checkpoints: Fractions = parameter(
        (0.0, 0.025, 0.05, 0.1, 0.2, 0.5, 1.0), "assumed", "Shares of training at which to branch"
    )
    extra_sleep: Real = parameter(
        0.1, "assumed", "Length of extra sleep, as a share of training", gt=0, le=10
    )
    test_samples: Whole = parameter(
        100, "assumed", "Positions decoded in each test", ge=10, le=10**6
    )


class Reward(Frozen):
    ratios: Positives = parameter(tuple(2.0**k for k in range(-3, 4)), "assumed", "Ratios r1/r2")
    duration_factor: Real = parameter(
        1.5, "published", "Length of training, as a multiple of the usual", gt=0, le=100
    )
    samples_per_phase: Whole = parameter(50, "published", "Samples in a phase", ge=1)
    test_samples: Whole = parameter(1000, "assumed", "Choices made", ge=10, le=10**6)


class SampleDuration(Frozen):
    shorter_ms: Positives = parameter((100.0, 250.0), "assumed", "Sample lengths to compare")
    datasets: Names = parameter(("d", "f"), "assumed", "Datasets to compare them on")


class Ablation(Frozen):
    circuit: Name = setting("improved", "The circuit whose mechanisms are switched off in turn")
    datasets: Names = setting(("b", "e", "g"), "Datasets to compare on")
    most_seeds: Whole = setting(10, "It uses the first of the seeds, up to this many", ge=1)


class Experiments(Frozen):
    generative: Generative = Generative()
    delta_rule: DeltaRule = DeltaRule()
    kernels: Kernels = Kernels()
    decoding: Decoding = Decoding()
    sleep: Sleep = Sleep()
    reward: Reward = Reward()
    sample_duration: SampleDuration = SampleDuration()
    ablation: Ablation = Ablation()
