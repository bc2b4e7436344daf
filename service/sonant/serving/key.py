"""The API key: the one given, or else one made once and kept where only its owner can read it."""

import secrets

from filelock import FileLock

from sonant.files.atomic import atomic_write
from sonant.settings import Settings


def api_key(settings: Settings) -> str:
    if settings.api_key:
        return settings.api_key
    settings.data_dir.mkdir(parents=True, exist_ok=True)
    path = settings.data_dir / "api-key"
    with FileLock(path.with_suffix(".lock")):  # replicas that start together must agree
        if not path.exists() or not path.read_bytes().strip():
            with atomic_write(path, mode=0o600) as file:
                file.write(f"{secrets.token_hex(24)}\n".encode())
    return path.read_text(encoding="utf-8-sig").strip()
