"""Values whose kind the writer has stated, as SSML's `say-as` does. A language turns each into words.

They are named tuples, because as dataclasses they would add 6 ms to every start.
"""

from typing import NamedTuple


class Characters(NamedTuple):
    """Letters, digits and signs, each said by its name."""

    text: str


class Digits(NamedTuple):
    """Groups of digits that are said one by one, with a breath between groups. A group may hold a point."""

    groups: tuple[str, ...]


class Telephone(NamedTuple):
    """A telephone number. `has_plus` says that a + leads its country code."""

    groups: tuple[str, ...]
    extension: str = ""
    has_plus: bool = False


class Cardinal(NamedTuple):
    """A whole number that counts something, and so is neither a year nor a code."""

    number: int


class Ordinal(NamedTuple):
    number: int


class Fraction(NamedTuple):
    numerator: int
    denominator: int
    whole: int | None = None


class Date(NamedTuple):
    """At least one field is given."""

    year: int | None = None
    month: int | None = None
    day: int | None = None


class Time(NamedTuple):
    """A time of day. `period` is "am", "pm", or empty for the hour as it stands."""

    hour: int
    minute: int = 0
    second: int = 0
    period: str = ""


class Duration(NamedTuple):
    hours: int = 0
    minutes: int = 0
    seconds: int = 0


class Money(NamedTuple):
    """`amount` is as written, since each language has its own decimal mark. `currency` is "$" or "USD"."""

    amount: str
    currency: str


class Measure(NamedTuple):
    """`amount` is as written, and `unit` is a symbol such as "km/h"."""

    amount: str
    unit: str


Value = (
    Characters | Digits | Telephone | Cardinal | Ordinal | Fraction | Date | Time | Duration | Money | Measure
)
