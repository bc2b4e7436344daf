"""The vocabulary's text vectors. The stock model's are shipped; another's are computed once, and cached."""

import hashlib
import logging
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from sonant.files.atomic import atomic_write
from sonant.jobs import Stepwise
from sonant.sound.captions import captions
from sonant.sound.encoder import Encoder
from sonant.sound.results import DIMENSIONS
from sonant.sound.vocabulary.vocabulary import Vocabulary, entries

SHIPPED = Path(__file__).parent

log = logging.getLogger(__name__)
_loaded: WeakKeyDictionary[Encoder, Vocabulary] = WeakKeyDictionary()


def load_vocabulary(encoder: Encoder) -> Stepwise[Vocabulary]:
    if encoder not in _loaded:
        name = file_name(encoder)
        cached = encoder.store.home / "vocabulary" / name
        data = _read(SHIPPED / name) or _read(cached)
        if data is None:
            data = yield from compute(encoder)
            _keep(cached, data)
        vectors = np.frombuffer(data, "<f2").astype(np.float32).reshape(-1, DIMENSIONS)
        _loaded[encoder] = Vocabulary(vectors, encoder.clap.logit_scale)
    return _loaded[encoder]


def file_name(encoder: Encoder) -> str:
    """The name of the vectors' file, which changes with the model, the sounds and their captions."""
    made_of = repr([encoder.clap.identity, *map(captions, entries())])
    return f"{hashlib.sha256(made_of.encode()).hexdigest()[:16]}.f16"


def compute(encoder: Encoder) -> Stepwise[bytes]:
    return np.array((yield from encoder.label_vectors(list(entries()))), "<f2").tobytes()


def _read(path: Path) -> bytes | None:
    data = path.read_bytes() if path.is_file() else b""
    return data if len(data) == 2 * DIMENSIONS * len(entries()) else None


def _keep(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        with atomic_write(path) as file:
            file.write(data)
    except OSError as error:
        log.warning("%s cannot be written (%s), so each start will compute it again.", path, error.strerror)
