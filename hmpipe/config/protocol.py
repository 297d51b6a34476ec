"""What the experiments' protocols are made of."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, SerializeAsAny

from hmpipe.config.base import Frozen, Name, Real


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


def steps(first: float, step: float, count: int) -> tuple[float, ...]:
    return tuple(round(first + k * step, 9) * 1.0 for k in range(count))


Kind = TypeVar("Kind", bound="Protocol")


class Protocol(Frozen):
    """An experiment's parameters."""

    def as_a(self, kind: type[Kind]) -> Kind:
        """The values that this kind of protocol has. Those that are lacking take their defaults."""
        return kind.model_validate({key: value for key, value in self if key in kind.model_fields})


class StoredProtocol(Protocol):
    """As any release wrote it. Its experiment gives it a type, with ``as_a``."""

    model_config = ConfigDict(extra="allow")


def _from_file(value: object) -> object:
    return StoredProtocol(**value) if isinstance(value, dict) else value


AnyProtocol = Annotated[SerializeAsAny[Protocol], BeforeValidator(_from_file)]
