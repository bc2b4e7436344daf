"""Bringing up to date the rows of older formats. Each step can stop anywhere.

A null marks what a row lacks, until its file is within reach. Format 2 lacks `tags`, which `add_tags` reads
after an update. Format 1, which release 0.1.0 wrote, lacks two more things:

- `digest`. `add_digests` fills it in before an update, which then treats the rows like any others.
- `lost_seconds`. That release took the plain mean of the channels, even of inverted or dead ones, and closed
  the gaps that damage left. After an update, `check` decodes each file once to see whether it was affected.
  Release 0.2.0 left this column null when it migrated, moved or copied a row, so its indexes are mended too.
"""

import math
from collections.abc import Collection, Hashable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sonant.audio.channels import Mixer
from sonant.errors import SonantError
from sonant.index.results import ProgressBar
from sonant.index.stored.files import COARSEST_CLOCK_NS, LibraryFile, Stamp, grouped, is_absent, read_stamp
from sonant.index.stored.folder import FORMAT_VERSION
from sonant.index.stored.snapshot import Snapshot
from sonant.index.updating.embedding import is_unchanged
from sonant.index.updating.library import Library
from sonant.index.updating.tags import read_tags

if TYPE_CHECKING:
    from sonant.index.stored.writer import Writer

_SMB_CLOCK_NS = 100  # and NTFS's. Every coarser clock ticks in multiples of it.


def undigested(snapshot: Snapshot, library: Library) -> list[LibraryFile]:
    return _old_files(snapshot, library, has_digest=False)


def add_digests(
    folder: Path, snapshot: Snapshot, files: Collection[LibraryFile], library: Library, progress: ProgressBar
) -> bool:
    """Read these files for their digests, wherever they are now, and put every part in the current format.

    Returns whether any part was rewritten.
    """
    places = {
        file.path: LibraryFile(file.path, stamp)
        for file in files
        if (stamp := read_stamp(file.path)) and stamp.resembles(file.stamp)
    }
    missing = [file for file in files if file.path not in places]
    moved = _recognise(missing, list(places.values()), snapshot, library) if missing else {}
    due = grouped(
        (file for file in files if file.path in places or file.path in moved), lambda file: file.part
    )
    outdated = [each.entry.part for each in snapshot.segments if each.entry.format < FORMAT_VERSION]
    if not due and not outdated:
        return False
    from sonant.index.stored import parts

    with progress(len(places) + len(moved)) as advance:
        for part in sorted({*due, *outdated}):
            known = {}
            for file in due.get(part, ()):
                now = places.get(file.path) or moved[file.path]
                if digest := library.read_digest(now.path, now.stamp):
                    known[file.path] = LibraryFile(file.path, places.get(file.path, file).stamp, digest)
                advance(1)
            if known or part in outdated:
                held = parts.unpack(parts.read(folder / part).rows)
                rows = parts.pack([(known.get(file.path, file), content) for file, content in held])
                parts.write(folder / part, rows, snapshot.config)
    return True


def _recognise(
    missing: Sequence[LibraryFile], present: Sequence[LibraryFile], snapshot: Snapshot, library: Library
) -> dict[str, LibraryFile]:
    """For each missing file, the new one that has its name, size and time, if that leaves no doubt.

    Where several have, the names of the folders above must tell them apart. Another disk may round the time.
    """
    wanted = {(file.path.rpartition("/")[2], file.stamp.size) for file in missing}
    namesakes = {
        path for path, stamp in library.files.items() if (path.rpartition("/")[2], stamp[0]) in wanted
    }
    if not namesakes:
        return {}
    contents = dict(zip((file.path for file in snapshot.under("/")), snapshot.column("content"), strict=True))
    arrivals = [LibraryFile(path, Stamp(*library.files[path])) for path in namesakes.difference(contents)]
    absent = [file for file in missing if is_absent(file.path)]
    found: dict[str, LibraryFile] = {}
    for is_exact in False, True:
        # The files that have stayed are on both sides, since a new file may be a copy of one of them.
        olds, news, depth = [*absent, *present], [*arrivals, *present], 0
        while olds and arrivals:
            depth += 1

            def key(file: LibraryFile, depth: int = depth, is_exact: bool = is_exact) -> Hashable:
                return (
                    file.stamp.size,
                    is_exact and file.stamp.mtime_ns,
                    *file.path.rsplit("/", depth)[-depth:],
                )

            old, new, olds, news = grouped(sorted(olds), key), grouped(sorted(news), key), [], []
            for each in old.keys() & new:
                if old[each] == new[each]:
                    continue
                digests = (library.read_digest(file.path, file.stamp) for file in new[each])
                are_alike = len({contents[file.path] for file in old[each]}) == 1
                if are_alike and len(old[each]) == len(new[each]) and len(set(digests)) == 1:
                    pairs = zip(old[each], new[each], strict=True)
                    found |= {was.path: now for was, now in pairs if _is_same_time(was.stamp, now.stamp)}
                else:
                    olds += old[each]
                    news += new[each]
    return {file.path: found[file.path] for file in absent if file.path in found}


def _is_same_time(old: Stamp, new: Stamp) -> bool:
    return abs(new.mtime_ns - old.mtime_ns) <= (0 if new.mtime_ns % _SMB_CLOCK_NS else COARSEST_CLOCK_NS)


def unchecked(snapshot: Snapshot, library: Library) -> list[LibraryFile]:
    """The files that can be checked now. Of identical ones, the first is within reach."""
    files = []
    for alike in grouped(_old_files(snapshot, library, has_digest=True), lambda file: file.digest).values():
        if first := next(filter(is_unchanged, alike), None):
            files += [first, *(file for file in alike if file is not first)]
    return files


def check(writer: "Writer", files: Sequence[LibraryFile], progress: ProgressBar) -> list[LibraryFile]:
    """Mark the files whose rows are right, and return those that must be embedded again."""
    within_reach = {file.digest: file.path for file in reversed(files)}
    is_right = cache(lambda digest: _was_heard_rightly(within_reach[digest]))
    with progress(len(files)) as advance:
        for file, content in writer.own_contents(files):
            if is_right(file.digest):
                writer.put(file, content._replace(lost_seconds=0), replacing=file)
            advance(1)
    return [file for file in files if not is_right(file.digest)]


def _was_heard_rightly(path: str) -> bool:
    """Whether a file has no damage, and mixes down to the plain mean of its channels."""
    from sonant.audio.containers import file_blocks, opened

    mixer, losses = Mixer(None), list[float]()
    try:
        with opened(path) as file:
            for block, _ in filter(None, file_blocks(file, 0, True, math.inf, losses.append)):
                channels = [Mixer(number + 1).mix(block) for number in range(block.shape[1])]
                if not np.allclose(mixer.mix(block), np.mean(channels, axis=0), rtol=1e-4, atol=1e-6):
                    return False
    except SonantError:
        return False  # embedding it will say why
    return not any(losses)


def untagged(snapshot: Snapshot, library: Library) -> list[LibraryFile]:
    files = snapshot.files(~snapshot.column("has_tags"))
    return [file for file in files if not library.ignores(file.path) and is_unchanged(file)]


def add_tags(folder: Path, snapshot: Snapshot, files: Sequence[LibraryFile], progress: ProgressBar) -> None:
    from sonant.index.stored.writer import Writer

    with Writer(folder, snapshot) as writer, progress(len(files)) as advance:
        for file, content in writer.own_contents(files):
            if (tags := read_tags(file.path)) is not None:
                writer.put(file, content._replace(tags=tags), replacing=file)
            advance(1)


def _old_files(snapshot: Snapshot, library: Library, *, has_digest: bool) -> list[LibraryFile]:
    chosen = np.isnan(snapshot.column("lost_seconds"))
    if chosen.any():
        chosen &= (snapshot.column("digest") != b"") == has_digest
    return [file for file in snapshot.files(chosen) if not library.ignores(file.path)]
