"""What can go wrong: what the model was given, the model, or milrun itself."""


class MilrunError(Exception):
    """The base of every error that milrun raises."""


class InputError(MilrunError, ValueError):
    """The inputs do not fit the model."""


class ModelError(MilrunError):
    """The package is missing, damaged, or uses something that milrun does not run."""


class EngineError(MilrunError):
    """A fault in milrun, and in neither the model nor its inputs."""


# What NumPy and Python raise when an op is given values that make no sense for it.
OP_FAILURES = (ArithmeticError, AttributeError, LookupError, ModelError, TypeError, ValueError)
