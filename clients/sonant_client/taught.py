"""The calls that teach, list and remove sounds. A taught sound's name works as a label."""

import json

from sonant_client.connection import Call
from sonant_client.readers import Whole
from sonant_client.results import Result
from sonant_client.uploads import Audio, sample_rate_of


class Tally(Result):
    """Of so many clips that were held out, how many were taken for the sound."""

    tried: int
    matched: int


class TaughtSound(Result):
    name: str
    model: str
    clips: int
    own: Tally
    counter_examples: Tally
    others: Tally


def teach(
    name: str,
    clips: Audio | list[Audio],
    counter_examples: Audio | list[Audio] | None = None,
    *,
    replace: bool = False,
) -> Call[TaughtSound]:
    """Saves a sound on the server, and says how it did on clips held out."""
    parts = [
        (field, clip)
        for field, given in (("file", clips), ("not", counter_examples))
        if given is not None
        for clip in (given if isinstance(given, list) else [given])
    ]
    rates = [sample_rate_of(clip) or 0 for _, clip in parts]
    fields = {"name": name, "replace": replace, "sample_rates": rates}
    return Call("POST", "/sounds", Whole(TaughtSound.model_validate_json), fields, parts)


def sounds() -> Call[list[TaughtSound]]:
    """The sounds that the server has been taught."""
    return Call("GET", "/sounds", Whole(_listing))


def remove_sound(name: str) -> Call[list[TaughtSound]]:
    """Deletes a taught sound, and gives those that remain."""
    return Call("POST", "/sounds/remove", Whole(_listing), {"name": name})


def _listing(data: bytes) -> list[TaughtSound]:
    return [TaughtSound.model_validate(each) for each in json.loads(data)["sounds"]]
