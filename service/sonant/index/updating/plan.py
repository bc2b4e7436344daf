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
from sonant.index.updating.library import Library
from sonant.index.updating.moves import find_moves
from sonant.index.updating.places import Respellings, Vacancies, is_absent, is_under
from sonant.index.watcher import Progress


@dataclass(frozen=True)
class Changes:
    """What the stamps alone show."""

    due: dict[str, Stamp]
    gone: list[str]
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
    found, new = library.files, set(library.files)
    stale: dict[str, tuple[int, ...]] = {}
    for folder in _scope(library, prune):
        for paths, stamps in snapshot.stamps_under(folder):
            new.difference_update(paths)
            if list(map(found.get, paths)) != stamps:  # as a rule, no file of a part needs a closer look
                stale.update(
                    (path, stamp)
                    for path, stamp in zip(paths, stamps, strict=True)
                    if found.get(path) != stamp
                )
    unknown = {path for path in new if not_audio.get(path) != found[path]}
    unseen = [path for path in sorted(stale.keys() - found) if not library.hides(path)]
    respelled, gone = Respellings(unknown if unseen else ()), []
    for path in unseen:
        if prune or is_absent(path) or path in respelled:
            gone.append(path)
        else:  # a hidden file that was once named by itself, or one whose folder has become a link
            library.include(path)
    changed = {path for path, stamp in stale.items() if found.get(path, stamp) != stamp}
    due = {path: Stamp(*found[path]) for path in sorted(changed | unknown)}
    return Changes(due, gone, len(found) - len(new) - len(changed))


def _scope(library: Library, prune: bool) -> list[str]:
    """The folders whose indexed files a run answers for."""
    return ["/"] if prune else library.roots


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
    held = {file.path: file for folder in _scope(library, prune) for file in snapshot.under(folder)}
    gone, plan = [held[path] for path in changes.gone], Plan(Summary(unchanged=changes.unchanged))
    unchanged = [file for path, file in held.items() if path in library.files and path not in changes.due]
    present = {file.digest for each in (unchanged, files) for file in each} - {""}
    moves = find_moves(snapshot, held, gone, [file for file in files if file.path not in held], present)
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
    plan.removed = [file for file in gone if file.path not in paired]
    if not prune:
        arrived = {file.digest for file in plan.wanted} - {""}
        lost = [file for file in plan.removed if file.digest not in arrived]
        _check_losses(lost, [*unchanged, *files], held, library.roots)
    plan.removed += moves.surplus
    plan.summary.removed, plan.summary.left_behind = len(plan.removed), len(moves.left_behind)
    return plan


def _check_losses(
    lost: Sequence[IndexedFile],
    found: Sequence[Identity | IndexedFile],
    held: Mapping[str, IndexedFile],
    roots: Sequence[str],
) -> None:
    """Stop if a folder that was named would lose most of its rows, or one inside it looks unmounted.

    A file is not missed while that same folder holds a copy of it.
    """
    if not lost:
        return
    vacant = Vacancies().around
    tops = Counter(folders[-1] for file in lost if (folders := vacant(file.path)))
    emptied = [folder for folder, count in tops.items() if count > 1 and Path(folder).is_dir()]
    for folder in [*roots, *emptied]:
        missing = [file for file in lost if is_under(file.path, folder)]
        if not missing:
            continue
        remaining = {file.digest for file in found if is_under(file.path, folder)} - {""}
        missing = [file for file in missing if file.digest not in remaining]
        inside = [file for file in held.values() if is_under(file.path, folder)]
        if 2 * sum(file.windows for file in missing) > sum(file.windows for file in inside):
            cure = "" if folder in roots else "delete the empty folder, or "
            raise NotFound(
                f"{len(missing):,} of the {len(inside):,} files indexed in {folder} are missing, which is "
                "most of its sound, so no row was dropped. Check that its disk is connected and fully "
                f"copied. If they are gone for good, {cure}add --prune and name every folder that stays."
            )
