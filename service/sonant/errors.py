"""The errors that Sonant raises on purpose. Each message names the cause and the cure."""


class SonantError(Exception):
    """The base class of Sonant's errors. `status` is the HTTP status that stands for it."""

    status = 500


class InvalidInput(SonantError):
    """The input cannot be used as it is."""

    status = 400


class NotFound(SonantError):
    """A voice, model, file or index of that name does not exist."""

    status = 404


class LimitExceeded(SonantError):
    """The input is past one of `sonant.limits`."""

    status = 413


class Unavailable(SonantError):
    """The input is fine, but the work cannot be done now."""

    status = 503
