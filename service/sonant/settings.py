"""Every setting. Each is an argument of `Settings`, or else the variable SONANT_<NAME>, or else its default.

This is a plain dataclass because every command imports it, and pydantic would add to each cold start.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import platformdirs

from sonant.errors import InvalidInput

JOBS = ("speech", "sound", "transcription")
DEFAULT_PORT = 8000


def _setting(name: str, parse: Callable[[str], Any], default: Any = None, *, secret: bool = False) -> Any:
    def read() -> Any:
        text = os.environ.get(f"SONANT_{name}", "").strip()
        try:
            return parse(text) if text else default
        except ValueError:
            raise InvalidInput(f"SONANT_{name} must be a whole number, not {text!r}.") from None

    return field(default_factory=read, repr=not secret)


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _port(text: str) -> int:
    """Kubernetes sets SONANT_PORT to the address of a Service named sonant, which is no setting of ours."""
    return DEFAULT_PORT if text.startswith(("tcp://", "udp://", "sctp://")) else int(text)


def _is_http_url(text: str) -> bool:
    try:
        address = urlsplit(text)
        return address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:
        return False


def split_list(text: str) -> tuple[str, ...]:
    """The items of a list written with commas or spaces."""
    return tuple(text.replace(",", " ").split())


@dataclass(frozen=True, kw_only=True)
class Settings:
    home: Path | None = _setting("HOME", _path)
    """The model store. None is the platform's cache folder."""
    data_dir: Path = _setting("DATA_DIR", _path, platformdirs.user_data_path("sonant"))
    """What cannot be rebuilt, and so is kept out of the cache: saved voices and sounds, and the API key."""
    voices_dir: Path | None = _setting("VOICES_DIR", _path)
    lexicon: Path | None = _setting("LEXICON", _path)
    alias: tuple[str, ...] = _setting("ALIAS", split_list, ())
    """Each is NAME=VOICE: the name then stands for that voice or blend."""
    backend: str = _setting("BACKEND", str.lower, "auto")
    precision: str | None = _setting("PRECISION", str.lower)
    """None is the back end's own."""
    threads: int | None = _setting("THREADS", int)
    """milrun's threads. None is every core that the process may use."""

    host: str = _setting("HOST", str, "127.0.0.1")
    port: int = _setting("PORT", _port, DEFAULT_PORT)
    wyoming: str | None = _setting("WYOMING", str)
    """[HOST:]PORT, at which to serve Home Assistant. The host is loopback unless it is given."""
    api_key: str | None = _setting("API_KEY", str, secret=True)
    llm: str | None = _setting("LLM", str, secret=True)
    """The base URL of a server of OpenAI's chat protocol, whose model replies in a conversation."""
    llm_model: str | None = _setting("LLM_MODEL", str)
    llm_key: str | None = _setting("LLM_KEY", str, secret=True)
    index: Path | None = _setting("INDEX", _path)
    preload: tuple[str, ...] = _setting("PRELOAD", split_list, ())
    """The jobs whose models load before the server takes requests; the others load on first use."""
    allowed_hosts: tuple[str, ...] = _setting("ALLOWED_HOSTS", split_list, ())
    allowed_origins: tuple[str, ...] = _setting("ALLOWED_ORIGINS", split_list, ())
    workers: int = _setting("WORKERS", int, 2)
    """How many pieces of work run at once."""
    queue_size: int = _setting("QUEUE_SIZE", int, 64)
    """How many more requests may wait for a turn."""
    temp_mib: int = _setting("TEMP_MIB", int, 8192)
    """The disk that all requests' temporary files may take together."""
    stall_seconds: int = _setting("STALL_SECONDS", int, 600)
    """How long a client may neither send nor read before it is dropped."""
    shutdown_seconds: int = _setting("SHUTDOWN_SECONDS", int, 30)

    def __post_init__(self) -> None:
        if unknown := set(self.preload) - set(JOBS):
            raise InvalidInput(f"Preload takes any of {', '.join(JOBS)}, not {min(unknown)!r}.")
        if not 0 <= self.port <= 65535:
            raise InvalidInput(f"The port must be from 0 to 65535, not {self.port}.")
        least = dict.fromkeys(("threads", "workers", "temp_mib", "stall_seconds"), 1)
        least |= dict.fromkeys(("queue_size", "shutdown_seconds"), 0)
        for name, floor in least.items():
            if (value := getattr(self, name)) is not None and value < floor:
                raise InvalidInput(f"The setting {name} must be {floor} or more, not {value}.")
        for alias in self.alias:
            if not re.fullmatch(r"(?a)[^\W_][\w:-]{0,63}=.+", alias):
                raise InvalidInput(f"An alias is NAME=VOICE, such as alloy=ef_dora, not {alias!r}.")
        if self.llm_key and not (self.llm_key.isascii() and self.llm_key.isprintable()):
            raise InvalidInput("SONANT_LLM_KEY holds a character that no key has, such as a curly quote.")
        if self.llm and not _is_http_url(self.llm):
            raise InvalidInput("The setting llm must be a URL, such as http://127.0.0.1:11434/v1.")
        if self.wyoming and not (
            re.fullmatch(r"(.+:)?\d{1,5}", self.wyoming) and self.wyoming_address[1] <= 65535
        ):
            raise InvalidInput(f"Wyoming's address is [HOST:]PORT, such as 10200, not {self.wyoming!r}.")

    @property
    def aliases(self) -> dict[str, str]:
        return {name.lower(): voice for name, _, voice in (alias.partition("=") for alias in self.alias)}

    @property
    def wyoming_address(self) -> tuple[str, int]:
        host, _, port = str(self.wyoming).removeprefix("tcp://").rpartition(":")
        return host or "127.0.0.1", int(port)

    @classmethod
    def from_flags(cls, **flags: Any) -> Self:
        """Settings in which a flag that was not given, and so is None, leaves the variable in force."""
        return cls(**{name: value for name, value in flags.items() if value is not None})
