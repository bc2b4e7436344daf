"""What goes wrong with a model, as opposed to its input."""


class StoreError(Exception):
    """A model cannot be fetched, built or run. The message names the cause and the cure."""
