"""An error in the words that its own user sees, on the command line or through an assistant."""

from sonant.errors import SonantError


def describe(error: Exception) -> str | None:
    """The line to show for an error that a user can cure, or None for a bug."""
    if isinstance(error, SonantError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    from sonant.failures import OUR_FAULT, status_of

    return None if status_of(error) == OUR_FAULT else str(error)
