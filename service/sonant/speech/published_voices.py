"""The voices in Kokoro's repository on the model hub, by hexgrad, Apache-2.0."""

from collections.abc import Iterable
from pathlib import Path

from sonant.errors import InvalidInput
from sonant_models import ModelStore, StoreError
from sonant_models.kokoro.packages import KOKORO, VOICES

NAMES = frozenset(VOICES)


def folder(store: ModelStore) -> Path:
    """Where those that have been fetched are kept."""
    return store.extras_folder(KOKORO.name)


def fetch(store: ModelStore, names: Iterable[str]) -> None:
    for name in names:
        try:
            store.fetch_extra(KOKORO.name, VOICES[name])
        except StoreError as error:
            # Another voice would do, so this is not the server's failure, and clients should not retry it.
            cause = str(error).partition(". ")[0]
            raise InvalidInput(
                f"The voice {name!r} is not installed, and fetching it failed: {cause}. Try again, or put "
                f"{name}.bin in the folder that SONANT_VOICES_DIR names. "
                "The voice 'default' needs no download."
            ) from error
