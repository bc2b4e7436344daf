"""What can go wrong with a model. Each message names the cause and the cure."""


class ModelsError(Exception):
    """The base of every error that this package raises on purpose."""


class InvalidModelInput(ModelsError):
    """The caller's arrays, package or settings cannot be used as they are."""


class UnknownModel(ModelsError):
    """No model or package has that name."""


class StoreError(ModelsError):
    """A model cannot be fetched, built or run now."""
