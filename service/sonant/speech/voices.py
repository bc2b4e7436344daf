"""Finding, blending and saving voices. A name is only ever looked up in a listing, so it is never a path."""

import difflib
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonant.errors import InvalidInput
from sonant.files.atomic import atomic_write
from sonant.models.store import open_store
from sonant.settings import Settings
from sonant.speech import published_voices
from sonant.speech.blends import parse_blend
from sonant.speech.text import LANGUAGES, find_language
from sonant_models.kokoro import Kokoro

DEFAULT_VOICE = "default"
SAVED_FORMAT_VERSION = 1
HOUSE_FILE = Path(__file__).with_name("house_voices.npz")

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
# Kokoro's voices are named for their language and sex: `bf_emma` is a British woman.
_LANGUAGE_OF_LETTER = {language.letter: tag for tag, language in LANGUAGES.items()}

Style = NDArray[np.float32]


@dataclass(frozen=True)
class Voice:
    name: str
    language: str
    source: str
    """`alias` (SONANT_ALIAS), `house` (in the package), `saved`, `folder` (SONANT_VOICES_DIR) or `hub`."""
    blend: str | None
    read: Callable[[], Style] = field(repr=False, compare=False)

    def describe(self) -> dict[str, str | None]:
        return {"name": self.name, "language": self.language, "source": self.source, "blend": self.blend}


class Voices:
    """The voices at hand. The folders are read at each call, so a running server sees a newly saved voice."""

    def __init__(self, settings: Settings) -> None:
        self._store = open_store(settings)
        self._folder = settings.voices_dir
        self._saved = settings.data_dir / "voices"
        self._aliases = settings.aliases
        self._without_aliases = Voices(replace(settings, alias=())) if self._aliases else self
        if self._folder and not self._folder.is_dir():
            raise InvalidInput(f"SONANT_VOICES_DIR names {self._folder}, which is not a folder.")

    def __iter__(self) -> Iterator[Voice]:
        return iter(self._by_name().values())

    def usable(self) -> dict[str, str]:
        """The language of each voice that can speak here, with the published ones that first use fetches."""
        languages = {voice.name: voice.language for voice in self}
        for name in sorted(published_voices.NAMES):
            languages.setdefault(name, _LANGUAGE_OF_LETTER[name[0]])
        lacking = {tag for tag, language in LANGUAGES.items() if not language.is_installed}
        return {name: language for name, language in languages.items() if language not in lacking}

    def style(self, blend: str) -> Style:
        """The model's input for a name or a blend."""
        parts = [np.float32(share) * voice.read() for voice, share in self._terms(blend)]
        return np.asarray(np.sum(parts, axis=0), np.float32)

    def language_of(self, blend: str) -> str:
        """A blend has the language of its first voice."""
        return self._terms(blend)[0][0].language

    def for_language(self, language: str) -> str:
        """The voice that speaks a language by default. One that is installed comes before a download."""
        usual = find_language(language).voice
        tag = _LANGUAGE_OF_LETTER[usual[0]]
        native = [voice for voice in self if voice.language == tag and voice.source not in ("alias", "saved")]
        native.sort(key=lambda voice: (voice.source != "house", voice.name != usual))
        return native[0].name if native else usual

    def check_aliases(self) -> None:
        for name in self._aliases:
            self.style(name)

    def save(self, name: str, blend: str, *, replace: bool = False) -> Path:
        """Keep a blend under a name. Its values are stored, so it does not depend on its parts staying."""
        name = name.lower()
        if not _NAME.fullmatch(name):
            raise InvalidInput(
                f"{name[:80]!r} cannot be a voice's name. Use up to 64 of a-z, 0-9, _ and -, "
                "starting with a letter or digit."
            )
        path = self._saved / f"{name}.npz"
        taken = self._by_name().keys() | published_voices.NAMES
        if path.exists():
            if not replace:
                raise InvalidInput(
                    f"A voice is already saved as {name!r}. Pick another name, or use --replace."
                )
        elif name in taken or set(name.split("-")) <= taken:
            raise InvalidInput(f"{name!r} already means another voice. Pick another name.")
        style, language = self.style(blend), self.language_of(blend)
        self._saved.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            np.savez_compressed(
                file, version=SAVED_FORMAT_VERSION, style=style, language=language, blend=blend
            )
        return path

    def _terms(self, blend: str) -> list[tuple[Voice, float]]:
        for voice in _house_voices():
            if voice.name == blend and not self._aliases:  # no file can take its name, so none need be read
                return [(voice, 1.0)]
        voices = self._by_name()
        terms = parse_blend(blend, voices.keys() | published_voices.NAMES)
        missing = [name for name, _ in terms if name not in voices]
        for name in missing:
            if name not in published_voices.NAMES:
                near = difflib.get_close_matches(name[:80], voices.keys() | published_voices.NAMES, 1)
                hint = f"Did you mean {near[0]!r}? " if near else ""
                raise InvalidInput(
                    f"Unknown voice {name[:80]!r}. {hint}`sonant voices` and GET /voices list them."
                )
        if missing:
            published_voices.fetch(self._store, missing)
            voices = self._by_name()
        return [(voices[name], share) for name, share in terms]

    def _by_name(self) -> dict[str, Voice]:
        """Where two have one name, the first keeps it."""
        voices: dict[str, Voice] = {}
        for voice in (
            *(self._alias(name, blend) for name, blend in self._aliases.items()),
            *_house_voices(),
            *map(_saved_voice, _files(self._saved, _listing(self._saved), ".npz")),
            *_raw_voices(self._folder, _listing(self._folder), "folder"),
            *_raw_voices(hub := published_voices.folder(self._store), _listing(hub), "hub"),
        ):
            voices.setdefault(voice.name, voice)
        return voices

    def _alias(self, name: str, blend: str) -> Voice:
        real = self._without_aliases
        return Voice(name, real.language_of(blend), "alias", blend, partial(real.style, blend))


def _listing(folder: Path | None) -> tuple[str, ...]:
    try:
        return tuple(os.listdir(folder)) if folder else ()  # noqa: PTH208 - paths are slow to make
    except OSError:
        return ()


def _files(folder: Path | None, names: tuple[str, ...], suffix: str) -> list[Path]:
    found = [folder / name for name in sorted(names) if name.endswith(suffix)] if folder else []
    return [path for path in found if _NAME.fullmatch(path.stem.lower())]


@lru_cache(maxsize=8)
def _raw_voices(folder: Path | None, names: tuple[str, ...], source: str) -> list[Voice]:
    """Every request lists them. A file is read only when its voice is used, so only its name counts."""
    return [_raw_voice(path, source) for path in _files(folder, names, ".bin")]


@cache
def _house_voices() -> list[Voice]:
    """Each is stored as the two thin factors of its matrix, which scripts/make_house_voices.py finds."""
    with np.load(HOUSE_FILE) as house:
        columns = [house[key] for key in ("names", "languages", "blends", "rows", "bases")]
    return [
        Voice(str(name), str(language), "house", str(blend), partial(np.einsum, "nk,kd->nd", rows, basis))
        for name, language, blend, rows, basis in zip(*columns, strict=True)
    ]


def _raw_voice(path: Path, source: str) -> Voice:
    name = path.stem.lower()
    language = _LANGUAGE_OF_LETTER.get(name[0], "en-us") if name[1:3] in ("f_", "m_") else "en-us"
    return Voice(name, language, source, None, lambda: _checked(name, np.fromfile(path, "<f4")))


def _saved_voice(path: Path) -> Voice:
    name = path.stem.lower()
    try:
        language, blend = map(str, _read_saved(path, "language", "blend"))
    except InvalidInput:
        # It stays in the list and fails when it is used, so that one bad file does not stop every voice.
        language, blend = "und", None
    return Voice(name, language, "saved", blend, lambda: _checked(name, *_read_saved(path, "style")))


def _read_saved(path: Path, *keys: str) -> list[NDArray[np.generic]]:
    try:
        with np.load(path) as saved:
            if saved["version"] > SAVED_FORMAT_VERSION:
                raise InvalidInput(f"The voice {path.stem!r} was saved by a newer Sonant. Upgrade to use it.")
            return [saved[key] for key in keys]
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error):
        raise InvalidInput(
            f"The saved voice {path.stem!r} is damaged. Save it again with --replace."
        ) from None


def _checked(name: str, values: NDArray[np.generic]) -> Style:
    if values.size != np.prod(Kokoro.VOICE_SHAPE) or not np.isfinite(values).all():
        raise InvalidInput(
            f"The voice {name!r} is damaged: its file must hold 510 x 256 float32. Get it again."
        )
    return values.astype(np.float32).reshape(Kokoro.VOICE_SHAPE)
