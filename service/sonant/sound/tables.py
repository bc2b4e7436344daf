"""Events as the files that other programs read."""

import csv
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from sonant.audio import AudioInfo
from sonant.sound.results import Detection, as_record

Results = Iterable[tuple[str, Detection, AudioInfo]]
"""The path of each recording, the events in it, and what decoding found out about it."""

_LOW_HZ, _HIGH_HZ = 50.0, 14_000.0  # Raven wants a box; this is the model's whole range
_FORMULA_STARTS = ("=", "+", "-", "@", '"')


@dataclass(frozen=True)
class Table:
    write: Callable[[TextIO, Results, int | None], None]
    """Takes the file, the results and the channel that was heard."""
    suffix: str
    holds_many: bool
    """Whether one file can hold several recordings."""


def _text(cell: str) -> str:
    """A cell that stays on its line, and that a spreadsheet shows and does not run."""
    cell = "".join(c if c.isprintable() else " " for c in cell.encode(errors="backslashreplace").decode())
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell


def _write_json(file: TextIO, results: Results, channel: int | None) -> None:
    for path, detection, _ in results:
        print(json.dumps({"path": path, **as_record(detection)}), file=file, flush=True)


def _write_csv(file: TextIO, results: Results, channel: int | None) -> None:
    file.write("path,label,start,end,score\n")
    # Quoted always, since a spreadsheet may also split at semicolons.
    rows = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for path, detection, _ in results:
        for event in detection.events:
            rows.writerow([_text(path), _text(event.label), event.start, event.end, round(event.score, 4)])
        file.flush()


def _write_audacity(file: TextIO, results: Results, channel: int | None) -> None:
    for _, detection, _ in results:
        for event in detection.events:
            file.write(f"{event.start:.6f}\t{event.end:.6f}\t{_text(event.label)}\n")


def _write_raven(file: TextIO, results: Results, channel: int | None) -> None:
    columns = ["Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"]
    print(
        *columns, "Low Freq (Hz)", "High Freq (Hz)", "Annotation", "Score", "Begin File", sep="\t", file=file
    )
    for path, detection, info in results:
        band = _LOW_HZ, min(_HIGH_HZ, info.sample_rate / 2)  # Raven refuses a box above the file's range
        for number, event in enumerate(detection.events, 1):
            box = number, "Spectrogram 1", channel or 1, f"{event.start:.6f}", f"{event.end:.6f}", *band
            print(*box, _text(event.label), f"{event.score:.4f}", _text(Path(path).name), sep="\t", file=file)


TABLES = {
    "json": Table(_write_json, ".json", holds_many=True),
    "csv": Table(_write_csv, ".csv", holds_many=True),
    "audacity": Table(_write_audacity, ".labels.txt", holds_many=False),
    "raven": Table(_write_raven, ".selections.txt", holds_many=False),
}
