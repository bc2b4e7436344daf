"""Real speech with transcripts, and the count of word errors.

The speech is Asterisk's telephone prompts (CC BY-SA 3.0): some 500 in each language, by one speaker. Debian's
`apt-get` fetches them on first use. Their texts have slips, so compare error rates only with each other.
"""

import gzip
import re
import subprocess
import tempfile
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from platformdirs import user_cache_path

SAMPLE_RATE = 16_000
DIGIT_NAMES = {
    "en": "zero one two three four five six seven eight nine",
    "es": "cero uno dos tres cuatro cinco seis siete ocho nueve",
    "fr": "zero un deux trois quatre cinq six sept huit neuf",
    "it": "zero uno due tre quattro cinque sei sette otto nove",
    "ru": "ноль один два три четыре пять шесть семь восемь девять",
}
LANGUAGES = tuple(DIGIT_NAMES)
_DIGITS = {name: str(digit) for names in DIGIT_NAMES.values() for digit, name in enumerate(names.split())}
# Brackets hold remarks that are not spoken, and a long number can be read in several ways.
_NOT_AS_SPOKEN = re.compile(r"[][()<>*#]|\d\d")


class Prompt(NamedTuple):
    name: str
    text: str
    path: Path

    @property
    def seconds(self) -> float:
        return 2 * self.path.stat().st_size / SAMPLE_RATE  # G.722 has two samples to the byte

    def samples(self) -> np.ndarray:
        """In float32, at 16 kHz."""
        with av.open(self.path, format="g722") as file:
            return np.concatenate([frame.to_ndarray()[0] for frame in file.decode()]) / np.float32(2**15)


def unpacked(name: str, *packages: str) -> Path:
    folder = user_cache_path("sonant-benchmarks", ensure_exists=True) / name
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            subprocess.run(["apt-get", "-qq", "download", *packages], cwd=scratch, check=True)
            for package in Path(scratch).glob("*.deb"):
                subprocess.run(["dpkg-deb", "--extract", package, scratch], check=True)
            Path(scratch, "usr", "share").rename(folder)
    return folder


def prompts(language: str, least_words: int = 1) -> list[Prompt]:
    """The prompts whose text is what is spoken, in the order of their names."""
    package = f"asterisk-core-sounds-{language}"
    folder = unpacked(f"prompts-{language}", package, f"{package}-g722")
    (texts,), (sounds,) = folder.glob("doc/*/core-sounds-*.txt.gz"), folder.glob("asterisk/sounds/*_*_*")
    lines = re.findall(r"^([\w/-]+): +(.+)", gzip.decompress(texts.read_bytes()).decode(), re.MULTILINE)
    return [
        Prompt(name, text.strip(), path)
        for name, text in sorted(dict(lines).items())
        if (path := sounds / f"{name}.g722").exists()
        and len(words(text)) >= least_words
        and not _NOT_AS_SPOKEN.search(text)
    ]


def music() -> list[np.ndarray]:
    """Asterisk's five pieces of music on hold, none of which has words."""
    paths = sorted(unpacked("music", "asterisk-moh-opsound-g722").glob("asterisk/moh/*.g722"))
    return [Prompt(path.stem, "", path).samples() for path in paths]


def sound_effects() -> list[Path]:
    """The knocks, steps, beeps and chimes of a game and two desktops. Most last under a second."""
    folder = unpacked("effects", "minetest-data", "oxygen-sounds", "deepin-sound-theme")
    return sorted(
        path for path in folder.rglob("*") if path.suffix in (".ogg", ".wav") and not path.is_symlink()
    )


def join(spoken: Iterable[Prompt], pause_seconds: Iterable[float]) -> np.ndarray:
    """The prompts' samples, each followed by its pause."""
    pauses = (np.zeros(round(seconds * SAMPLE_RATE), np.float32) for seconds in pause_seconds)
    return np.concatenate([part for prompt in spoken for part in (prompt.samples(), next(pauses))])


def words(text: str) -> list[str]:
    """Without case, punctuation or accents, which the texts often lack, and with "one" written as "1"."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(c))
    return [_DIGITS.get(word, word) for word in re.findall(r"\w+", letters)]


def word_errors(written: str, heard: str) -> tuple[int, int]:
    """The fewest words to change, add or remove to turn one into the other, and the words written."""
    expected, found = words(written), np.array(words(heard), str)
    distances = steps = np.arange(len(found) + 1)
    for word in expected:
        changed_or_removed = np.minimum(distances[:-1] + (found != word), distances[1:] + 1)
        distances = np.minimum.accumulate(np.r_[distances[0] + 1, changed_or_removed] - steps) + steps
    return int(distances[-1]), len(expected)
