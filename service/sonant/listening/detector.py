"""The detector of files, asked for what it knows before a file's order would give it."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from sonant.sound.detection import Detector
from sonant.sound.labels import Labels
from sonant.sound.results import Event
from sonant.sound.segments import HeardSegment
from sonant.sound.vocabulary.vocabulary import entries


class LiveDetector(Detector):
    """Finds the same events. It gives each once it is final, even while an earlier sound goes on."""

    def __init__(self, labels: Labels, threshold: float) -> None:
        super().__init__(labels, threshold)
        self._given_early: set[Event] = set()

    def add(self, segment: HeardSegment) -> Iterator[Event | None]:
        yield from self._new(super().add(segment))
        if segment.vector is None:  # the next segment cannot make anything of silence
            yield from self._new(self._timeline.advance(segment.end))
        # Only a sound of its own family can still take the place of one that has ended.
        unsettled = {self._family(name) for each in self._timeline._ongoing for name in each.scores}
        for event in self._timeline.copy().finish(np.inf) if self._timeline._ended else ():
            if event not in self._given_early and self._family(event.label) not in unsettled:
                self._given_early.add(event)
                yield event

    def finish(self, duration: float) -> Iterator[Event | None]:
        return self._new(super().finish(duration))

    def sounding(self) -> list[Event]:
        return [event for event in super().sounding() if event not in self._given_early]

    def sounding_with(self, beginning: HeardSegment) -> list[Event]:
        """The events that would not have been given yet, if the next segment were only its beginning."""
        shared = self._labels, self._labels.vocabulary, self._before, self._latest, self._given_early
        trial = deepcopy(self, {id(each): each for each in shared})
        events = [*filter(None, Detector.add(trial, beginning)), *Detector.sounding(trial)]
        return [event for event in events if event not in self._given_early]

    def are_kin(self, one: str, other: str) -> bool:
        return self._family(one) == self._family(other)

    def _family(self, name: str) -> str:
        while not self._labels.names and (parent := entries()[name].parent):
            name = parent
        return name

    def _new(self, events: Iterator[Event | None]) -> Iterator[Event | None]:
        for event in events:
            if event in self._given_early:
                self._given_early.remove(event)
            else:
                yield event
