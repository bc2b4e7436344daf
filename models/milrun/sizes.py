"""Arithmetic on sizes."""


def steps(count: int, step: int) -> int:
    """How many steps cover `count`."""
    return (count + step - 1) // step
