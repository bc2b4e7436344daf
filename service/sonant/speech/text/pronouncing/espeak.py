"""espeak-ng's letter-to-sound rules, called directly: its wrapper imports slowly and copies the library."""

import atexit
import ctypes
import os
import shutil
import tempfile
import threading
from functools import cache, lru_cache
from pathlib import Path

import espeakng_loader

from sonant.errors import Unavailable
from sonant.speech.text.pronouncing.alphabet import from_espeak

TIE = "^"  # joins the letters of one phoneme, as in a^ɪ

_UTF8 = 1
_TIED_IPA = 0x02 | 0x80 | ord(TIE) << 8
_MAX_PATH_BYTES = 120  # espeak cuts its data path at 160 bytes, and adds file names to it
_OPEN_FILES = Path("/proc/self/fd")

_lock = threading.Lock()  # the library's state is global
_voice = ""


@lru_cache(maxsize=8192)
def phonemes(word: str, voice: str) -> str:
    """A word by itself, in Kokoro's alphabet."""
    return from_espeak(transcribe(word, voice), voice)


def transcribe(text: str, voice: str) -> str:
    """The text in IPA, without its punctuation. Give it a clause or so: espeak's buffers are small."""
    global _voice
    remaining = ctypes.c_char_p(f"{text} ".encode(errors="replace"))
    clauses = []
    with _lock:
        library = _library()
        if voice != _voice:
            if library.espeak_ng_SetVoiceByName(voice.encode()):
                raise Unavailable(f"espeak-ng has no voice {voice!r}. Reinstall espeakng-loader.")
            _voice = voice
        while remaining.value:
            clauses.append(library.espeak_TextToPhonemes(ctypes.byref(remaining), _UTF8, _TIED_IPA) or b"")
    return " ".join(b" ".join(clauses).decode(errors="replace").split())


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    data = Path(espeakng_loader.get_data_path())
    library.espeak_ng_InitializePath(os.fsencode(_short_path(data)))
    if library.espeak_ng_Initialize(None):
        raise Unavailable(f"espeak-ng cannot read its data in {data}. Reinstall espeakng-loader.")
    return library


def _short_path(folder: Path) -> Path:
    """A name for the folder that fits espeak's buffer, good until the process ends."""
    if len(os.fsencode(folder)) <= _MAX_PATH_BYTES:
        return folder
    if _OPEN_FILES.is_dir():
        return _OPEN_FILES / str(os.open(folder, os.O_RDONLY))
    link = Path(tempfile.mkdtemp(prefix="sonant-")) / "data"
    atexit.register(shutil.rmtree, link.parent, ignore_errors=True)
    link.symlink_to(folder)
    return link
