"""Small JSON files of what has been worked out. To lose one costs only the time to work it out again."""

from __future__ import annotations

import json
import logging
import uuid
from pathlib import Path
from typing import Any

log = logging.getLogger("sonant_models")


def read_record(path: Path) -> dict[str, Any]:
    """Empty if it is missing or damaged."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def write_record(path: Path, record: dict[str, Any]) -> None:
    """Whole or, on a disk that is full or read-only, not at all."""
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        draft.write_text(json.dumps(record, indent=1))
        draft.replace(path)
    except OSError as error:
        log.debug("%s was not saved: %s", path.name, error.strerror)
        if draft.exists():
            draft.unlink()
