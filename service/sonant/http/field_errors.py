"""A field that pydantic refused, in words for the person who sent it."""

from collections.abc import Mapping
from typing import Any

MAX_SHOWN_CHARACTERS = 40

_KINDS = {
    "bool": "true or false",
    "dict": "an object",
    "float": "a number",
    "finite": "a finite number",
    "int": "a whole number",
    "list": "a list",
    "model": "a JSON object",
    "string": "a string",
}
_RULES = {
    "missing": "is missing. Send it with the request",
    "extra_forbidden": "is not known. /docs lists the fields",
    "greater_than": "must be over {gt:g}, not {given}",
    "greater_than_equal": "must be {ge:g} or more, not {given}",
    "less_than": "must be under {lt:g}, not {given}",
    "less_than_equal": "must be {le:g} or less, not {given}",
    "literal_error": "must be {expected}, not {given}",
    "string_too_long": "is over the limit of {max_length:,} characters",
    "string_too_short": "is empty. Give it a value",
    "string_unicode": "is not valid Unicode. Send it as UTF-8",
    "too_long": "is over the limit of {max_length:,} items",
    "too_short": "has too few items. Give at least {min_length}",
    "value_error": "cannot be used: {error}",
}


def is_past_limit(problem: Mapping[str, Any]) -> bool:
    return problem["type"] in ("too_long", "string_too_long")


def field_of(problem: Mapping[str, Any]) -> str | None:
    """The name of the field that is wrong, or None if the fault is in the body as a whole."""
    place = problem["loc"]
    place = place[1:] if place[:1] in (("body",), ("query",), ("path",)) else place
    return place[0] if place and isinstance(place[0], str) else None


def describe(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "json_invalid":
        return f"The body is not valid JSON: {problem['ctx']['error']}."
    field = field_of(problem)
    subject = f"The field {field[:MAX_SHOWN_CHARACTERS]!r}" if field else "The body"
    if field and isinstance(problem["loc"][-1], int):
        subject = f"Item {problem['loc'][-1]} of {subject.replace('The', 'the', 1)}"
    return f"{subject} {rule_of(problem)}."


def rule_of(problem: Mapping[str, Any]) -> str:
    """What is wrong, as the rest of a sentence whose subject is the field."""
    kind, facts = problem["type"], problem.get("ctx", {})
    wanted = _KINDS.get(kind.partition("_")[0])
    rule = _RULES.get(kind) or (f"must be {wanted}, not {{given}}" if wanted else "cannot be used as it is")
    return rule.format(**facts, given=_shown(problem.get("input"))).rstrip(".")


def _shown(value: object) -> str:
    match value:
        case None:
            return "null"
        case list():
            return "a list"
        case dict():
            return "an object"
        case bytes():
            return "plain bytes"
    return repr(value[:MAX_SHOWN_CHARACTERS] if isinstance(value, str) else value)[: 2 * MAX_SHOWN_CHARACTERS]
