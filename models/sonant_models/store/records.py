"""Small JSON files of cached results. Losing one costs only the time to compute it again."""

from __future__ import annotations

import json
import logging
import uuid
from pathlib import Path
from typing import Any

log = logging.getLogger("sonant_models")


def read_record(path: Path) -> dict[str, Any]:
    """Read a record, which is empty if the file is missing or damaged."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def write_record(path: Path, record: dict[str, Any]) -> None:
    """Write a record atomically. On a full or read-only disk, skip it."""
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        draft.write_text(json.dumps(record, indent=1))
        draft.replace(path)
    except OSError as error:
        log.debug("%s was not saved: %s", path.name, error.strerror)
        if draft.exists():
            draft.unlink()
