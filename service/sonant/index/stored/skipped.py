"""The record of the files that gave no rows. Losing it costs only another look at them."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from sonant import __version__
from sonant.files.atomic import atomic_write
from sonant.index.stored.folder import SKIPPED_FILE
from sonant.index.stored.identity import Stamp


@dataclass
class Skipped:
    failed: dict[str, str] = field(default_factory=dict)
    """Audio, with the reason. Every update tries it again."""
    not_audio: dict[str, Stamp] = field(default_factory=dict)
    """Left alone until it changes, or until another release may read it."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            record = json.loads((folder / SKIPPED_FILE).read_bytes())
            others = record["not_audio"] if record["release"] == __version__ else {}
            return cls(dict(record["failed"]), {path: Stamp(*stamp) for path, stamp in others.items()})
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return cls()

    def save(self, folder: Path) -> None:
        with atomic_write(folder / SKIPPED_FILE) as file:
            file.write(json.dumps({"release": __version__, **vars(self)}).encode())
