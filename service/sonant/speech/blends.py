"""Reading a blend of voices, such as `af_bella(2)+af_heart(1)`."""

import math
import re
from collections.abc import Iterable

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded


def parse_blend(blend: str, known: Iterable[str]) -> list[tuple[str, float]]:
    """Each term's name and signed share. The shares' sizes add up to 1.

    `-` subtracts a voice but may also be part of a name, so the longest `known` name is tried first.
    """
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    term = re.compile(rf"(^|[+,-])\s*((?:{names})(?!\w)|\w[\w-]*)\s*(?:\(\s*(\d+(?:\.\d*)?|\.\d+)\s*\)\s*)?")
    written = blend.strip().lower()
    terms: list[tuple[str, float]] = []
    position = 0
    while position < len(written) or not terms:
        match = term.match(written, position)
        if not match:
            raise InvalidInput(
                f"Unknown voice {blend[:80]!r}. Give a name such as af_heart, "
                "or a blend such as af_bella(2)+af_heart(1)."
            )
        if len(terms) == limits.MAX_BLEND_VOICES:
            raise LimitExceeded(f"A blend may have {limits.MAX_BLEND_VOICES} voices at most.")
        sign, name, weight = match.groups("1")
        terms.append((name, -float(weight) if sign == "-" else float(weight)))
        position = match.end()
    total = sum(abs(weight) for _, weight in terms)
    if not math.isfinite(total) or sum(weight for _, weight in terms) <= 0:
        raise InvalidInput(f"The weights in the voice blend {blend[:80]!r} must add up to a number above 0.")
    return [(name, weight / total) for name, weight in terms]
