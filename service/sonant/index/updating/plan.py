"""Working out what an update must do, before it changes anything."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sonant.errors import NotFound
from sonant.index.results import Summary
from sonant.index.stored.identity import Identity, IndexedFile, Stamp, read_digest
from sonant.index.stored.snapshot import Snapshot
from sonant.index.updating.library import Library, Vacancies, is_absent, is_under
from sonant.index.updating.moves import find_moves
from sonant.index.watcher import Progress


@dataclass(frozen=True)
class Changes:
    """What the stamps alone show."""

    held: dict[str, IndexedFile]
    """The indexed files that the run answers for."""
    due: dict[str, Stamp]
    gone: list[IndexedFile]
    unchanged: int


@dataclass
class Plan:
    summary: Summary
    reassigned: list[tuple[IndexedFile, Identity]] = field(default_factory=list)
    """Rows that stay as they are, under another path or stamp."""
    wanted: list[Identity] = field(default_factory=list)
    """Files that need rows. Only those that may have a twin have been read for their digest."""
    outdated: list[IndexedFile] = field(default_factory=list)
    """Those of them that have rows already, which stay until the new ones exist."""
    removed: list[IndexedFile] = field(default_factory=list)


def compare(snapshot: Snapshot, library: Library, not_audio: Mapping[str, Stamp], prune: bool) -> Changes:
    held = {file.path: file for root in (["/"] if prune else library.roots) for file in snapshot.under(root)}
    due, unchanged = {}, 0
    for path, stamp in library.files.items():
        file = held.get(path)
        if file and file.size == stamp.size and file.mtime_ns == stamp.mtime_ns:
            unchanged += 1
        elif file or not_audio.get(path) != stamp:
            due[path] = stamp
    # A hidden file that was once named by itself stays. Some disks still find a renamed one by its old case.
    respelled = {path.casefold() for path in due}
    gone = [
        held[path]
        for path in held.keys() - library.files.keys()
        if not library.hides(path) and (prune or is_absent(path) or path.casefold() in respelled)
    ]
    return Changes(held, dict(sorted(due.items())), sorted(gone), unchanged)


def identify(
    due: Mapping[str, Stamp], snapshot: Snapshot, other_sizes: Collection[int], progress: Progress
) -> list[Identity]:
    """The files, with a digest for each whose size is not unique. The rest get theirs when embedded."""
    counts = Counter(stamp.size for stamp in due.values())
    sizes = np.array(list(counts), np.int64)
    shared = {*other_sizes, *sizes[np.isin(sizes, snapshot.column("size"))].tolist()}
    paths = [path for path, stamp in due.items() if counts[stamp.size] > 1 or stamp.size in shared]
    digests = {}
    with progress(len(paths)) as advance:
        for path in paths:
            digests[path] = read_digest(path, due[path])
            advance(1)
    return [Identity(path, *stamp, digests.get(path, "")) for path, stamp in due.items()]


def make_plan(
    snapshot: Snapshot, library: Library, changes: Changes, files: Sequence[Identity], prune: bool
) -> Plan:
    held, plan = changes.held, Plan(Summary(unchanged=changes.unchanged))
    present = {
        file.digest for path, file in held.items() if path in library.files and path not in changes.due
    }
    present = present.union(file.digest for file in files) - {""}
    moves = find_moves(
        snapshot, held, changes.gone, [file for file in files if file.path not in held], present
    )
    origins = {new.path: old for old, new in moves.pairs}

    for file in files:
        old = held.get(file.path) or origins.get(file.path)
        if old and old.digest and old.digest == file.digest:
            plan.reassigned.append((old, file))
            plan.summary.moved += old.path != file.path
            plan.summary.unchanged += old.path == file.path
            continue
        plan.wanted.append(file)
        if old:
            plan.outdated.append(old._replace(path=file.path))
        if old and old.path != file.path:
            plan.reassigned.append((old, Identity(file.path, *old.stamp, old.digest)))

    paired = {old.path for old in origins.values()}
    plan.removed = [file for file in changes.gone if file.path not in paired]
    if not prune:
        _check_losses([file for file in plan.removed if file.digest not in present], held, library.roots)
    plan.removed += moves.surplus
    plan.summary.removed, plan.summary.left_behind = len(plan.removed), len(moves.left_behind)
    return plan


def _check_losses(lost: Sequence[IndexedFile], held: Mapping[str, IndexedFile], roots: Sequence[str]) -> None:
    """Stop if a folder that was named would lose most of its rows, or one inside it looks unmounted."""
    if not lost:
        return
    vacant = Vacancies().around
    tops = Counter(folders[-1] for file in lost if (folders := vacant(file.path)))
    emptied = [folder for folder, count in tops.items() if count > 1 and Path(folder).is_dir()]
    for folder in [*roots, *emptied]:
        missing = [file for file in lost if is_under(file.path, folder)]
        inside = [file for file in held.values() if is_under(file.path, folder)] if missing else []
        if 2 * sum(file.windows for file in missing) > sum(file.windows for file in inside):
            raise NotFound(
                f"{len(missing):,} of the {len(inside):,} files indexed in {folder} are missing, which is "
                "most of its sound, so no row was dropped. Check that its disk is connected and fully "
                "copied. If they are gone for good, add --prune, and name every folder that should stay."
            )
