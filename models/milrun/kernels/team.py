"""The former name of `parallel`, until the index's scan has moved."""

from milrun.kernels.parallel import first_task, next_task, run

__all__ = ["first_task", "next_task", "run"]
