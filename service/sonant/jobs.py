"""The one form that all long work takes, whether a program, a command or a server runs it."""

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Generic, Never, TypeAlias, TypeVar

Item = TypeVar("Item", covariant=True)
Result = TypeVar("Result", covariant=True)
Whole = TypeVar("Whole")

PACE_SECONDS = 0.02


@dataclass(frozen=True, slots=True)
class Step(Generic[Item]):
    """A short stretch of a job's work, after which a server may run another request."""

    items: tuple[Item, ...] = ()
    """What the step finished, such as a window, an event or a chunk of speech. It may be nothing."""
    position: float = 0
    """How far into its input the job now is: seconds of audio, or characters of text."""


Stepwise: TypeAlias = Generator[Step[Never], None, Whole]
"""A part of a job's work that takes steps without items, and returns a value."""


class Job(Generic[Item, Result]):
    """Work that is done only as its steps, its items or its result are asked for. It runs once.

    `work` is a generator that yields each step and returns the result. `models` names the models that it
    uses, so that a server can download and build them without holding a worker.
    """

    def __init__(self, models: Iterable[str], work: Generator[Step[Item], None, Result]) -> None:
        self.models = tuple(models)
        self._outcome: list[Result] = []
        self._steps = _keeping_result(work, self._outcome)

    def steps(self) -> Generator[Step[Item], None, None]:
        """The steps that remain. Closing this generator abandons the job."""
        return self._steps

    def items(self) -> Generator[Item, None, None]:
        """The items of the remaining steps. None is kept, so memory does not grow with the input."""
        with closing(self._steps):
            for step in self._steps:
                yield from step.items

    def result(self) -> Result:
        """Run the remaining steps, and return what the job found about its input as a whole."""
        for _ in self._steps:
            pass
        if not self._outcome:
            raise RuntimeError("This job failed or was abandoned, so it has no result. Start a new one.")
        return self._outcome[0]

    def collected(self, combine: Callable[[list[Item], Result], Whole]) -> "Job[Item, Whole]":
        """The same job, whose result is `combine` of all its items and its own result."""

        def work() -> Generator[Step[Item], None, Whole]:
            items: list[Item] = []
            with closing(self._steps):
                for step in self._steps:
                    items += step.items
                    yield step
            return combine(items, self.result())

        return Job(self.models, work())

    def paced(self) -> "Job[Item, Result]":
        """The same job, in which steps that bring no news are merged for up to PACE_SECONDS.

        Work may then offer a step after every trifle, without paying for a turn each time.
        """

        def work() -> Generator[Step[Item], None, Result]:
            position, began = 0.0, time.monotonic()
            with closing(self._steps):
                for step in self._steps:
                    if step.items or step.position != position or time.monotonic() - began >= PACE_SECONDS:
                        yield step
                        position, began = step.position, time.monotonic()
            return self.result()

        return Job(self.models, work())


def _keeping_result(
    work: Generator[Step[Item], None, Whole], outcome: list[Whole]
) -> Generator[Step[Item], None, None]:
    """Not a method: with no reference cycle, a job that is dropped closes its files at once."""
    outcome.append((yield from work))
