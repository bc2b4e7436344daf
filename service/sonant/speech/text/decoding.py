"""A saved file's bytes to text."""

import json

from sonant.errors import InvalidInput


def decode_text(data: bytes, name: str) -> str:
    """UTF-8, UTF-16 or UTF-32. An older code page is refused: a wrong guess would go unnoticed."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"{name} is not Unicode text: byte {error.start} is in another encoding. Save it as UTF-8."
        ) from None
