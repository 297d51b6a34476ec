"""Definitions of datasets and priors."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hmpipe.config.base import Frozen, Name, Real, setting

MAX_HZ = 60.0
Positive = Annotated[Real, Field(gt=0)]


class Component(Frozen):
    weight: Real = setting(1, "Relative weight in the mixture", gt=0)
    mean_hz: tuple[Real, Real] = setting(..., "Means of the two rates")
    sd_hz: tuple[Positive, Positive] = setting(..., "Standard deviations")
    correlation: Real = setting(0, "Correlation of the two rates", gt=-1, lt=1)


class Mixture(Frozen):
    """Gaussians, truncated to the rate range."""

    mixture: tuple[Component, ...] = Field(min_length=1, max_length=100)


class Line(Frozen):
    """centre + half_range·C on every unit, with C uniform on [−1, 1]."""

    centre_hz: float = 30
    half_range_hz: float = 18


class Recorded(Frozen):
    """Rows of a file, known by their content."""

    digest: str


Distribution = Mixture | Line | Recorded


class Source(Frozen):
    """A prior, or the rates of a dataset: either a mixture or a file."""

    mixture: tuple[Component, ...] | None = setting(None, "Gaussians, truncated to 0–60 Hz")
    file: str | None = setting(None, "A CSV or .npy file of rates, with a row for each sample")
    columns: tuple[str, str] | None = setting(
        None, "The two columns to use: names in a CSV, numbers from 0 in a .npy"
    )
    rescale: Literal["auto"] | tuple[Real, Real] | None = setting(
        None, "The file's values that become 0 and 60 Hz, or auto for its smallest and largest"
    )
    held_out: Real = setting(0.2, "Share of a file's rows kept for scoring", gt=0, lt=1)

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.mixture is None) == (self.file is None):
            raise ValueError("needs exactly one of 'mixture' and 'file'")
        if self.mixture is not None and (self.columns or self.rescale):
            raise ValueError("has 'columns' or 'rescale', which apply to a file alone")
        if isinstance(self.rescale, tuple) and self.rescale[0] >= self.rescale[1]:
            raise ValueError("needs 'rescale' as [low, high], with low below high")
        return self


class Dataset(Source):
    prior: Name | Source = setting(
        "unimodal",
        "The prior to train with: a name, or a definition. Those that share one are a group",
    )
