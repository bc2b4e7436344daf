"""The saved results of a package's race, for one chip and one build of macOS."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sonant_models.coreml.devices import MILRUN, DeviceOption
from sonant_models.coreml.race import RaceResult
from sonant_models.package import Package
from sonant_models.store.records import read_record, write_record

KEPT_SECONDS = 30 * 24 * 3600
FAILURES_TO_GIVE_UP = 3  # in separate processes; one or two may come from an overloaded machine


def _variant_versions(package: Package) -> dict[str, int]:
    return {variant.package.name: variant.package.version for variant in package.variants}


@dataclass
class RaceRecord:
    package: Package
    path: Path
    digest: str
    made: float = field(default_factory=lambda: time.time())
    results: dict[str, RaceResult] = field(default_factory=dict)  # by device option, and for milrun

    @classmethod
    def read(cls, package: Package, path: Path, digest: str) -> RaceRecord:
        """Read the record. It is empty if the file is missing, damaged, expired or for other packages."""
        record = read_record(path)
        try:
            is_current = record["digest"] == digest and record["variants"] == _variant_versions(package)
            if is_current and abs(time.time() - record["made"]) < KEPT_SECONDS:
                results = {name: RaceResult(**fields) for name, fields in record["results"].items()}
                return cls(package, path, digest, record["made"], results)
        except (KeyError, TypeError, AttributeError):
            pass
        return cls(package, path, digest)

    def write(self) -> None:
        results = {name: asdict(result) for name, result in self.results.items()}
        raced = {"digest": self.digest, "variants": _variant_versions(self.package)}
        write_record(self.path, {**raced, "made": self.made, "results": results})

    def needs_race(self, option: DeviceOption) -> bool:
        """Whether the option still needs a race. One that failed is retried until it has failed too often."""
        result = self.results.get(str(option))
        return result is None or 0 < result.failures < FAILURES_TO_GIVE_UP

    def ranking(self, device_options: list[DeviceOption]) -> list[DeviceOption]:
        """List the options that are accurate enough and beat milrun at every length, fastest first."""
        times = {name: result.seconds for name, result in self.results.copy().items() if result.seconds}
        if MILRUN not in times:
            return []
        shares = {
            option: [ours / theirs for ours, theirs in zip(times[str(option)], times[MILRUN], strict=True)]
            for option in device_options
            if str(option) in times
        }
        return sorted((each for each in shares if max(shares[each]) < 1), key=lambda each: sum(shares[each]))

    def __str__(self) -> str:
        return "; ".join(f"{name} {result}" for name, result in self.results.copy().items())
