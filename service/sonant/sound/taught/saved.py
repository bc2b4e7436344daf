"""Taught sounds on disk. They are user data, so each file keeps its clips' vectors and a format version."""

import hashlib
import json
import logging
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sonant.audio import Source
from sonant.errors import InvalidInput, NotFound
from sonant.files.atomic import atomic_write
from sonant.jobs import Step, Stepwise
from sonant.sound.captions import folded, tidy
from sonant.sound.encoder import Encoder
from sonant.sound.results import DIMENSIONS, Tally, TaughtSound
from sonant.sound.taught.examples import AS_DETECTED, hear_clips
from sonant.sound.taught.scorer import Rows, Scorer, cross_validate, discriminant

FORMAT_VERSION = 1
_LONGEST_NAME = 64

log = logging.getLogger(__name__)


class _Saved(NamedTuple):
    sound: TaughtSound
    clips: Rows
    counter: Rows


class SavedSounds:
    """The folder is read at each call, so a running server sees a newly taught sound."""

    def __init__(self, encoder: Encoder) -> None:
        self._folder, self._encoder = encoder.settings.data_dir / "sounds", encoder

    def __iter__(self) -> Iterator[TaughtSound]:
        return iter(sorted((each.sound for each in self._readable()), key=lambda sound: folded(sound.name)))

    def teach(
        self, name: str, clips: Sequence[Source], counter_examples: Sequence[Source], *, replace: bool
    ) -> Stepwise[TaughtSound]:
        name = tidy(name)
        if not folded(name) or len(name) > _LONGEST_NAME or not name.isprintable() or "," in name:
            raise InvalidInput(
                f"{name[:80]!r} cannot be a sound's name. "
                f"Use 1 to {_LONGEST_NAME} characters, without a comma."
            )
        if not clips:
            raise InvalidInput(f"{name!r} has no clips. Give at least one, and five if you can.")
        path = self._vacant(name, replace)
        own = yield from hear_clips(self._encoder, clips, "Clip", name)
        counter = yield from hear_clips(self._encoder, counter_examples, "Counter-example", name)
        others = [each.clips[:, AS_DETECTED] for each in self._rivals(name, self._readable())]
        tallies = cross_validate(own[:, AS_DETECTED], counter[:, AS_DETECTED], others)
        sound = TaughtSound(name, self._encoder.clap.identity, len(own), *tallies)
        self._folder.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            np.savez(
                file, version=FORMAT_VERSION, sound=json.dumps(asdict(sound)), clips=own, counter=counter
            )
            self._vacant(name, replace)  # another request may have taken the name meanwhile
        return sound

    def remove(self, name: str) -> None:
        try:
            self._path(name).unlink()
        except FileNotFoundError:
            raise NotFound(
                f"No sound is saved as {name[:80]!r}. `sonant sounds` and GET /sounds list them."
            ) from None

    def scorers(self, labels: Sequence[str], *views: int) -> Stepwise[dict[str, Scorer]]:
        """For the labels that are saved sounds, from the mean of the given vectors of each clip."""
        named = {label: _read(path, label) for label in labels if (path := self._path(label)).exists()}
        everything, scorers = self._readable() if named else [], {}
        for label, saved in named.items():
            if saved.sound.model != (model := self._encoder.clap.identity):
                raise InvalidInput(
                    f"The sound {label!r} was taught under the model {saved.sound.model}, "
                    f"and this is {model}. Teach it again with --replace."
                )
            groups = saved.clips, saved.counter, *(each.clips for each in self._rivals(label, everything))
            clips, counter, *others = (each[:, views].mean(axis=1) for each in groups)
            scorers[label] = discriminant().fit(clips, counter, others)
            yield Step()
        return scorers

    def _rivals(self, name: str, everything: Sequence[_Saved]) -> list[_Saved]:
        model = self._encoder.clap.identity
        return [
            each
            for each in everything
            if each.sound.model == model and folded(each.sound.name) != folded(name)
        ]

    def _readable(self) -> list[_Saved]:
        """One bad file does not stop the other sounds. It fails when it is used."""
        found = []
        for path in sorted(self._folder.glob("[!.]*.npz")):
            try:
                found.append(_read(path, str(path)))
            except InvalidInput as error:
                log.warning("%s", error)
        return found

    def _vacant(self, name: str, replace: bool) -> Path:
        if (path := self._path(name)).exists() and not replace:
            raise InvalidInput(f"A sound is already saved as {name!r}. Pick another name, or use --replace.")
        return path

    def _path(self, name: str) -> Path:
        """By a hash, so that a name is never a path, and means the same on any file system."""
        digest = hashlib.sha256(folded(name).encode(errors="backslashreplace")).hexdigest()
        return self._folder / f"{digest[:16]}.npz"


def _read(path: Path, name: str) -> _Saved:
    try:
        with path.open("rb") as opened, np.load(opened) as file:
            if file["version"] > FORMAT_VERSION:
                raise InvalidInput(f"The sound {name!r} was saved by a newer Sonant. Upgrade to use it.")
            fields = json.loads(str(file["sound"]))
            tallies = {key: Tally(**fields[key]) for key in ("own", "counter_examples", "others")}
            clips, counter = (file[key].reshape(-1, 2, DIMENSIONS) for key in ("clips", "counter"))
            return _Saved(TaughtSound(**fields | tallies), clips, counter)
    except (OSError, EOFError, ValueError, TypeError, KeyError, zipfile.BadZipFile, zlib.error):
        raise InvalidInput(f"The saved sound {name!r} is damaged. Teach it again with --replace.") from None
