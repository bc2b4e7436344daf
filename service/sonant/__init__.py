"""On-device audio: `Embedder` hears sounds, `Transcriber` hears words, and `Synthesizer` speaks.

`Listener` hears sounds and words while they happen.
"""

from typing import TYPE_CHECKING

from sonant.errors import InvalidInput, LimitExceeded, NotFound, SonantError, Unavailable
from sonant.lazy import lazy_names

if TYPE_CHECKING:
    from sonant.book import Book, make_audiobook, read_book
    from sonant.index import Index
    from sonant.listening import Listener
    from sonant.settings import Settings
    from sonant.sound import Embedder
    from sonant.speech import Synthesizer
    from sonant.speech.signals import FLUSH
    from sonant.transcription import Transcriber

__version__ = "0.5.0"
__all__ = [
    "FLUSH",
    "Book",
    "Embedder",
    "Index",
    "InvalidInput",
    "LimitExceeded",
    "Listener",
    "NotFound",
    "Settings",
    "SonantError",
    "Synthesizer",
    "Transcriber",
    "Unavailable",
    "make_audiobook",
    "read_book",
]

# Someone who only speaks should not wait for the audio decoder to import, nor the reverse.
_LAZY = {
    "FLUSH": "sonant.speech.signals",
    "Embedder": "sonant.sound",
    "Synthesizer": "sonant.speech",
    "Transcriber": "sonant.transcription",
    "Listener": "sonant.listening",
    "Index": "sonant.index",
    "Settings": "sonant.settings",
    "Book": "sonant.book",
    "make_audiobook": "sonant.book",
    "read_book": "sonant.book",
}
__getattr__ = lazy_names(__name__, _LAZY)
