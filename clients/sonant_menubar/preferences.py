"""What the app remembers between runs."""

import tempfile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from sonant_client import DEFAULT_URL

SLOWEST, FASTEST = 0.5, 2.0
EVERYDAY_SOUNDS = (  # noqa: SIM905
    # CLAP knows a voice far better by these two than by "speech".
    "a woman speaking, a man speaking, "
    "laughter, a baby crying, coughing, sneezing, snoring, applause, footsteps, singing, "
    "music, a piano, a guitar, drums, a dog barking, a cat meowing, birds chirping, a rooster crowing, "
    "insects buzzing, frogs croaking, rain, thunder, wind, sea waves, running water, a crackling fire, "
    "traffic, a car horn, a siren, an engine, a train, an airplane, a helicopter, a chainsaw, a drill, "
    "hammering, a knock on a door, a doorbell, a phone ringing, an alarm, a clock ticking, church bells, "
    "keyboard typing, a vacuum cleaner, a washing machine, dishes clattering, glass breaking, fireworks"
).split(", ")


class Preferences(BaseModel):
    version: Literal[1] = 1
    url: str = DEFAULT_URL
    api_key: str = ""
    start_server: bool = True
    voice: str | None = None
    speed: float = Field(default=1.0, ge=SLOWEST, le=FASTEST)
    labels: list[str] = EVERYDAY_SOUNDS

    @classmethod
    def load(cls, path: Path) -> tuple["Preferences", str]:
        """The saved preferences, and a message for the user if they could not be read."""
        try:
            return cls.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf")), ""
        except FileNotFoundError:
            return cls(), ""
        except ValidationError:
            kept = path.replace(path.with_suffix(".unreadable.json"))
            return (
                cls(),
                f"The saved settings could not be read, so these are the defaults. They are kept in {kept}.",
            )

    def save(self, path: Path) -> None:
        # Only its owner can read a temporary file, which suits a file that holds an API key.
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(self.model_dump_json(indent=2).encode())
        Path(file.name).replace(path)
