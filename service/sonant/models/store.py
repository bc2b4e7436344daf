"""The model store that settings stand for."""

import threading
from weakref import WeakValueDictionary

import milrun
from sonant.settings import Settings
from sonant_models import ModelStore

_open: WeakValueDictionary[object, ModelStore] = WeakValueDictionary()
_opening = threading.Lock()


def open_store(settings: Settings) -> ModelStore:
    """Open the model store. Callers with the same settings share one, and so one copy of each model."""
    if settings.threads is not None:
        milrun.set_thread_count(settings.threads)
    key = settings.home, settings.backend, settings.precision, settings.data_dir
    with _opening:
        if (store := _open.get(key)) is None:
            store = _open[key] = ModelStore(
                settings.home, settings.backend, settings.precision, data_dir=settings.data_dir
            )
        return store
