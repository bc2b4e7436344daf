"""Deciding which paths leave the index.

Vectors follow a file's digest, so no decision here can cost an embedding or give a file the wrong vectors.
The one question is whether a path that is absent has gone for good, or is on a drive that is unplugged.
"""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from sonant.errors import NotFound
from sonant.files.folders import SYSTEM_FOLDER, is_in_system_folder
from sonant.index.stored.files import LibraryFile, grouped, is_absent, is_under
from sonant.index.stored.snapshot import Snapshot
from sonant.index.updating.library import Aliases, Changes, Library


class Plan:
    """Which indexed files an update replaces, removes or leaves behind.

    `files` are those that are due, each with its digest if the index may hold that content.
    """

    def __init__(
        self, snapshot: Snapshot, library: Library, changes: Changes, files: Sequence[LibraryFile]
    ) -> None:
        self._snapshot, self._library, self._changes, self._files = snapshot, library, changes, files
        self._vacant: dict[str, tuple[str, ...]] = {"": ()}
        new = [file for file in files if file.path not in changes.changed]
        moved_away = self._moved_away(new)

        self.replaced = dict(changes.changed)
        """For a path that is due, the indexed file whose place it takes."""
        # Identical files pair up in the order of their paths, and those in bins come last.
        order = sorted([*changes.gone, *moved_away], key=lambda file: (moved_away.get(file, False), file))
        departed = grouped(reversed(order), lambda file: file.digest)
        for file in new:
            if file.digest and departed.get(file.digest):
                self.replaced[file.path] = departed[file.digest].pop()
        unpaired = {file for alike in departed.values() for file in alike}
        self._gone = [file for file in changes.gone if file in unpaired]
        self.removed = [*self._gone, *changes.in_bins]
        self.surplus: list[LibraryFile] = []
        """The files of a folder that has moved, which were in a bin or have a copy at the new place."""
        self.left_behind = 0

        rest = [file for file in moved_away if file in unpaired]
        turned_up = self._turned_up(rest)
        unclaimed = {file.path for file in new}.difference(self.replaced)
        places = _new_places(self.replaced) if rest and unclaimed else {}
        for old in rest:
            if old.digest in turned_up or moved_away[old]:
                self.surplus.append(old)
            elif (edited := _new_path(old.path, places)) in unclaimed:
                self.replaced[edited] = old
                unclaimed.remove(edited)
            else:
                self.left_behind += 1

    def check_losses(self) -> None:
        """Stop if a folder that was named would lose most of its rows, or one inside it looks unmounted.

        A file is not missed while that same folder holds a copy of it.
        """
        kept = {(path, old.digest) for path, old in self.replaced.items()}
        arrived = {file.digest for file in self._files if (file.path, file.digest) not in kept} - {""}
        lost = [file for file in self._gone if file.digest not in arrived]
        tops = Counter(folders[-1] for file in lost if (folders := self._vacant_around(file.path)))
        emptied = [folder for folder, count in tops.items() if count > 1 and Path(folder).is_dir()]
        copies, roots = self._copies(lost), self._library.roots
        unseen = {*self._changes.in_bins, *self._changes.excluded}
        for folder in [*roots, *emptied]:
            remaining = {file.digest for file in copies if is_under(file.path, folder)}
            missing = [file for file in lost if is_under(file.path, folder) and file.digest not in remaining]
            inside = set(self._snapshot.under(folder) if missing else ()) - unseen
            if 2 * sum(file.windows for file in missing) > sum(file.windows for file in inside):
                cure = "" if folder in roots else "delete the empty folder, or "
                raise NotFound(
                    f"{len(missing):,} of the {len(inside):,} files indexed in {folder} are missing, which "
                    "is most of its sound, so no row was dropped. Check that its disk is connected and "
                    f"fully copied. If they are gone for good, {cure}add --prune."
                )

    def _moved_away(self, new: Sequence[LibraryFile]) -> dict[LibraryFile, bool]:
        """The indexed files outside the named folders that have moved, and whether each was in a bin."""
        twins = self._snapshot.with_digests(file.digest for file in new)
        outside = [file for file in twins if not self._library.covers(file.path)]
        absent = [file for file in outside if is_absent(file.path)]
        # A file that is missing from a folder that is still in use is not on an unplugged drive.
        moved = [file for file in absent if not self._vacant_around(file.path)]
        aliases = Aliases(file.path for file in new if len(absent) < len(outside))
        if len(absent) < len(outside) and any(file.path in aliases for file in outside):
            moved += [file for file in self._snapshot.under("/") if file.path in aliases]
        # Content that the named folders had already is no sign of a move: the drive may be their backup.
        familiar = {file.digest for file in set(twins).difference(outside)}
        signs = [file for file in absent if file.digest not in familiar]
        away = dict.fromkeys(moved, False) | self._in_moved_folders(signs)
        return {file: in_bin for file, in_bin in away.items() if not self._library.covers(file.path)}

    def _in_moved_folders(self, absent: Sequence[LibraryFile]) -> dict[LibraryFile, bool]:
        """The files of each vanished folder around these, if most of what it held has turned up."""
        suspects = {self._vacant_around(file.path) for file in absent} - {()}
        inside = [file for top in {vacant[-1] for vacant in suspects} for file in self._snapshot.under(top)]
        turned_up = self._turned_up(inside)
        held, found = Counter[str](), Counter[str]()
        for vacant, files in grouped(inside, lambda file: self._vacant_around(file.path)).items():
            for folder in vacant:
                if not is_in_system_folder(files[0].path[len(folder) :]):  # nobody copies a bin
                    held[folder] += len(files)
                    found[folder] += sum(file.digest in turned_up for file in files)
        moved = {folder for vacant in suspects for folder in vacant if 2 * found[folder] > held[folder]}
        return {
            file: is_in_system_folder(file.path[len(max(around, key=len)) :])
            for file in inside
            if (around := moved.intersection(self._vacant_around(file.path)))
        }

    def _turned_up(self, files: Sequence[LibraryFile]) -> set[str]:
        """A set that has the digest of each of these files whose content is now in the named folders."""
        due = {file.digest for file in self._files} - {""}
        return due | {
            copy.digest for copy in self._copies([file for file in files if file.digest not in due])
        }

    def _copies(self, files: Sequence[LibraryFile]) -> list[LibraryFile]:
        """The files that are now in the named folders and have the content of one of these."""
        digests, found, due = {file.digest for file in files} - {""}, self._library.files, self._changes.due
        twins = self._snapshot.with_digests(digests) if digests else []
        unchanged = [file for file in twins if file.path in found and file.path not in due]
        return [*unchanged, *(file for file in self._files if file.digest in digests)]

    def _vacant_around(self, path: str) -> tuple[str, ...]:
        """The folders around a path that are missing or empty, from the deepest up."""
        folder = path.rpartition("/")[0]
        if folder not in self._vacant:
            self._vacant[folder] = (folder, *self._vacant_around(folder)) if _is_vacant(folder) else ()
        return self._vacant[folder]


def _new_places(replaced: Mapping[str, LibraryFile]) -> dict[str, str]:
    """For each folder that files have left, the one that they went to. Files with no twin show it best."""
    twins, places = Counter(old.digest for old in replaced.values()), dict[str, str]()
    for now, old in sorted(replaced.items(), key=lambda pair: twins[pair[1].digest]):
        was = old.path
        while was and was != now:
            was, now = was.rpartition("/")[0], now.rpartition("/")[0]
            places.setdefault(was, now)
    return places


def _new_path(path: str, places: Mapping[str, str]) -> str:
    """Where a file would be if it had moved with its folder."""
    folder = path
    while folder and folder not in places:
        folder = folder.rpartition("/")[0]
    return places.get(folder, "") + path[len(folder) :]


def _is_vacant(folder: str) -> bool:
    try:
        with os.scandir(folder) as entries:
            return all(entry.name[0] == "." or SYSTEM_FOLDER.fullmatch(entry.name) for entry in entries)
    except OSError:
        return True
