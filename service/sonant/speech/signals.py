"""What a stream of text can give between its strings. Each is an empty string, so it adds no text."""

QUIET_SECONDS = 0.4  # longer than a slow model takes for a token


class Signal(str):
    __slots__ = ()


FLUSH = Signal()
"""Speak what is held now, and go on."""
QUIET = Signal()
"""No text has come for QUIET_SECONDS, so a sentence that looks finished is."""
