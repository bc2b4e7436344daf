"""Doing ahead of time what each model's first use would."""

from collections.abc import Iterable, Iterator

from sonant.models.store import open_store
from sonant.settings import Settings
from sonant.speech.text.pronouncing import dictionary
from sonant_models.kokoro.packages import KOKORO


def prepare_models(settings: Settings, names: Iterable[str] | None = None) -> Iterator[str]:
    """Download, build and check the models, and yield each package's name once it is ready."""
    store = open_store(settings)
    chosen = store.select(names)
    if any(store.model(name) is KOKORO for name in chosen):
        dictionary.prepare(settings.home)
    for name in chosen:
        store.make_ready(name)
        yield name
