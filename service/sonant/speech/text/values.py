"""Values whose kind the writer has stated, as SSML's `say-as` does. A language turns each into words."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Characters:
    """Letters, digits and signs, each said by its name."""

    text: str


@dataclass(frozen=True, slots=True)
class Digits:
    """Groups of digits that are said one by one, with a breath between groups. A group may hold a point."""

    groups: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Telephone:
    """A telephone number. `has_plus` says that a + leads its country code."""

    groups: tuple[str, ...]
    extension: str = ""
    has_plus: bool = False


@dataclass(frozen=True, slots=True)
class Cardinal:
    """A whole number that counts something, and so is neither a year nor a code."""

    number: int


@dataclass(frozen=True, slots=True)
class Ordinal:
    number: int


@dataclass(frozen=True, slots=True)
class Fraction:
    numerator: int
    denominator: int
    whole: int | None = None


@dataclass(frozen=True, slots=True)
class Date:
    """At least one field is given."""

    year: int | None = None
    month: int | None = None
    day: int | None = None


@dataclass(frozen=True, slots=True)
class Time:
    """A time of day. `period` is "am", "pm", or empty for the hour as it stands."""

    hour: int
    minute: int = 0
    second: int = 0
    period: str = ""


@dataclass(frozen=True, slots=True)
class Duration:
    hours: int = 0
    minutes: int = 0
    seconds: int = 0


@dataclass(frozen=True, slots=True)
class Money:
    """`amount` is as written, since each language has its own decimal mark. `currency` is "$" or "USD"."""

    amount: str
    currency: str


@dataclass(frozen=True, slots=True)
class Measure:
    """`amount` is as written, and `unit` is a symbol such as "km/h"."""

    amount: str
    unit: str


Value = (
    Characters | Digits | Telephone | Cardinal | Ordinal | Fraction | Date | Time | Duration | Money | Measure
)
