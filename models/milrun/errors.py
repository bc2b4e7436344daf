"""What can go wrong: the model, or what it was given."""


class MilrunError(Exception):
    """The base of every error that milrun raises."""


class ModelError(MilrunError):
    """The package is missing, damaged, or uses something that milrun does not run."""


class InputError(MilrunError, ValueError):
    """The inputs do not fit the model."""


# What NumPy and Python raise when an op is given values that make no sense for it.
OP_FAILURES = (ArithmeticError, AttributeError, LookupError, MilrunError, TypeError, ValueError)
