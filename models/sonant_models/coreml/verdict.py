"""What a package's race found, kept for each chip and build of macOS."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sonant_models.coreml.devices import MILRUN, Entrant
from sonant_models.coreml.race import Result
from sonant_models.package import Package
from sonant_models.store.records import read_record, write_record

KEPT_SECONDS = 30 * 24 * 3600
FAILURES_TO_GIVE_UP = 3  # each in a process of its own; one or two may be a machine under strain


@dataclass
class Verdict:
    package: Package
    path: Path
    digest: str
    made: float = field(default_factory=lambda: time.time())
    results: dict[str, Result] = field(default_factory=dict)  # by entrant, and for milrun

    @classmethod
    def read(cls, package: Package, path: Path, digest: str) -> Verdict:
        """An empty one in place of one that is missing, damaged, too old or about other weights."""
        record = read_record(path)
        try:
            if record["digest"] == digest and abs(time.time() - record["made"]) < KEPT_SECONDS:
                results = {name: Result(**fields) for name, fields in record["results"].items()}
                return cls(package, path, digest, record["made"], results)
        except (KeyError, TypeError, AttributeError):
            pass
        return cls(package, path, digest)

    def write(self) -> None:
        results = {name: asdict(result) for name, result in self.results.items()}
        write_record(self.path, {"digest": self.digest, "made": self.made, "results": results})

    def is_open(self, entrant: Entrant) -> bool:
        """Whether it has yet to be raced. A failure is no verdict until it has proved to last."""
        result = self.results.get(str(entrant))
        return result is None or 0 < result.failures < FAILURES_TO_GIVE_UP

    def ranking(self, entrants: list[Entrant]) -> list[Entrant]:
        """Those that agree and beat milrun at every length, fastest first."""
        times = {name: result.seconds for name, result in self.results.copy().items() if result.seconds}
        if MILRUN not in times:
            return []
        shares = {
            entrant: [ours / theirs for ours, theirs in zip(times[str(entrant)], times[MILRUN], strict=True)]
            for entrant in entrants
            if str(entrant) in times
        }
        return sorted((each for each in shares if max(shares[each]) < 1), key=lambda each: sum(shares[each]))

    def __str__(self) -> str:
        return "; ".join(f"{name} {result}" for name, result in self.results.copy().items())
