"""A saved file's bytes to text."""

from sonant.errors import InvalidInput

# No code page is on offer: given one, the library takes some short UTF-8 for it, and nobody would notice.
_ENCODINGS = ["utf_8", "utf_16", "utf_32"]


def decode_text(data: bytes, name: str) -> str:
    """UTF-8, or the UTF-16 or UTF-32 that a byte order mark announces."""
    from charset_normalizer import from_bytes

    match = from_bytes(data, steps=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise InvalidInput(
            f"{name} is not Unicode text: it is in an older encoding, such as Windows-1252, or is not text. "
            "Save it as UTF-8."
        )
    if "\0" in (text := str(match)):
        raise InvalidInput(
            f"{name} has zero bytes: it is UTF-16 with no byte order mark, or is not text. Save it as UTF-8."
        )
    return text
