"""Arithmetic on sizes."""


def ceil_div(count: int, step: int) -> int:
    """Divide, rounding up."""
    return (count + step - 1) // step
