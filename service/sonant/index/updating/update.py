"""One update: compare, plan, and then change the index in an order that is safe to stop anywhere.

pyarrow is slow to load, so the modules that write are imported only once there is something to write.
"""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sonant.errors import InvalidInput
from sonant.files.folders import is_named_as_audio
from sonant.index import migration
from sonant.index.results import Summary, Watcher
from sonant.index.stored.files import LibraryFile, Stamp, grouped, is_absent
from sonant.index.stored.folder import EmbeddingConfig, Skipped, locked, read_part_stamps
from sonant.index.stored.search_copy import SearchCopy
from sonant.index.stored.snapshot import Snapshot
from sonant.index.stored.text_copy import TextCopy
from sonant.index.updating.embedding import EmbedFiles, is_failure
from sonant.index.updating.library import Changes, Library
from sonant.index.updating.plan import Plan
from sonant.index.updating.speech import TranscribeFiles, add_speech
from sonant.sound.windows import WINDOW_SECONDS

if TYPE_CHECKING:
    from sonant.index.stored.writer import Writer


@dataclass
class Update:
    folder: Path
    copy: SearchCopy
    library: Library
    embed: EmbedFiles
    transcribe: TranscribeFiles | None
    watcher: Watcher

    def run(self, model: str, hop: float | None, prune: bool) -> Summary:
        library = self.library
        with locked(self.folder):
            snapshot, earlier = self._open(model, hop), Skipped.load(self.folder)
            opened = snapshot
            changes = library.compare(snapshot, earlier.not_audio)
            self._summary = Summary(unchanged=changes.unchanged, excluded=len(changes.excluded))
            self._skipped = earlier.without(lambda path: path not in library.files and library.covers(path))
            for path in changes.due.keys() & earlier.not_audio:
                del self._skipped.not_audio[path]
            for path in (earlier.failed.keys() & library.files) - changes.due.keys():
                del self._skipped.failed[path]
            try:
                if changes.due or changes.gone or changes.in_bins:
                    self._change(snapshot, changes, prune)
                    snapshot = self.copy.current()  # so that the next search need not wait for it
                snapshot = self._add_texts(self._mend(snapshot))
                if snapshot is not opened:
                    TextCopy(self.folder).use(snapshot, lambda text: None)  # nor for this
                self._note_unreadable(snapshot, changes)
                self._summary.not_audio += sum(path in library.files for path in self._skipped.not_audio)
            finally:
                if self._skipped != earlier:
                    self._skipped.save(self.folder)
        return self._summary

    def _open(self, model: str, hop: float | None) -> Snapshot:
        if not read_part_stamps(self.folder):
            from sonant.index.stored.writer import create

            create(self.folder, EmbeddingConfig(model, WINDOW_SECONDS if hop is None else hop))
        snapshot = self.copy.current(verify=True)
        snapshot.config.check_model(model)
        if hop not in (None, snapshot.config.hop):
            raise InvalidInput(
                f"The index has a hop of {snapshot.config.hop:g} s. For another, build a new index."
            )
        old = migration.undigested(snapshot, self.library)
        is_migrated = migration.add_digests(self.folder, snapshot, old, self.library, self.watcher.reading)
        return self.copy.current() if is_migrated else snapshot

    def _change(self, snapshot: Snapshot, changes: Changes, prune: bool) -> None:
        from sonant.index.stored.writer import Writer

        summary, library = self._summary, self.library
        with Writer(self.folder, snapshot) as writer:
            files = self._identify(changes.due, snapshot, writer.removed_sizes)
            plan = Plan(snapshot, library, changes, list(files.values()))
            if not prune:
                plan.check_losses()
            outdated = self._follow(writer, plan, files)
            for file, content in writer.contents(list(files.values())):
                writer.put(file, content, outdated.get(file.path))
                self._skipped.failed.pop(file.path, None)
                del files[file.path]
                summary.copied += 1
            if summary.moved:  # what was skipped has moved too, and is looked at in its new place
                self._skipped = self._skipped.without(
                    lambda path: not library.covers(path) and is_absent(path)
                )
            embedded, copied = self._embed(writer, list(files.values()), outdated, snapshot.config)
            writer.remove(plan.removed)
        summary.embedded, summary.copied = embedded, summary.copied + copied
        summary.removed, summary.left_behind = len(plan.removed) + len(plan.surplus), plan.left_behind

    def _follow(self, writer: "Writer", plan: Plan, files: dict[str, LibraryFile]) -> dict[str, LibraryFile]:
        """Give indexed files their new paths and stamps, and take out of `files` those that need no more.

        Returns the rest of them, whose rows are out of date.
        """
        paths = {old: path for path, old in plan.replaced.items()}
        edited = [old for old, path in paths.items() if not old.digest or old.digest != files[path].digest]
        writer.keep([*edited, *plan.removed, *plan.surplus])
        # These go first. After a kill, only the files that are still to move can show that a folder has.
        writer.remove(plan.surplus)
        for old, content in writer.own_contents(old for old in edited if old.path != paths[old]):
            writer.put(old._replace(path=paths[old]), content, old)
        writer.save()
        outdated = {paths[old]: old._replace(path=paths[old]) for old in edited}
        for old, content in writer.own_contents(old for old, path in paths.items() if path not in outdated):
            writer.put(file := files.pop(paths[old]), content, old)
            self._skipped.failed.pop(file.path, None)
            self._summary.moved += old.path != file.path
            self._summary.unchanged += old.path == file.path
        return outdated

    def _identify(
        self, due: Mapping[str, Stamp], snapshot: Snapshot, sizes: set[int]
    ) -> dict[str, LibraryFile]:
        """The files, with a digest for each whose size is not unique. The rest get theirs when embedded."""
        counts = Counter(stamp.size for stamp in due.values())
        own = np.array(list(counts), np.int64)
        shared = {*sizes, *own[np.isin(own, snapshot.column("size"))].tolist()}
        paths = [path for path, stamp in due.items() if counts[stamp.size] > 1 or stamp.size in shared]
        digests = {}
        with self.watcher.reading(len(paths)) as advance:
            for path in paths:
                digests[path] = self.library.read_digest(path, due[path])
                advance(1)
        return {path: LibraryFile(path, stamp, digests.get(path, "")) for path, stamp in due.items()}

    def _embed(
        self,
        writer: "Writer",
        files: Sequence[LibraryFile],
        replaced: Mapping[str, LibraryFile],
        config: EmbeddingConfig,
    ) -> tuple[int, int]:
        """Embed the first file of each content. Returns how many were embedded, and how many were copies."""
        from sonant.index.stored.parts import Content

        if not files:
            return 0, 0
        writer.save()  # the model may take long to load, and a file long to embed
        alike = grouped(files, lambda file: file.digest or file.path).values()
        twins, embedded, copied = {first.path: rest for first, *rest in alike}, 0, 0
        outcomes = self.embed([first for first, *_ in alike], config)
        with self.watcher.progress(len(alike)) as advance, closing(outcomes):
            for first, clip, error, tags in outcomes:
                for file in first, *twins[first.path]:
                    self._skipped.failed.pop(file.path, None)
                    if clip:
                        writer.put(file, Content.of(clip, tags), replaced.get(file.path))
                        embedded, copied = embedded + (file is first), copied + (file is not first)
                        if clip.lost_seconds:
                            self.watcher.on_damage(file.path, clip.lost_seconds)
                    elif file.path in replaced or is_failure(file.path, error):
                        self._fail(file.path, str(error))
                    elif os.access(file.path, os.R_OK):
                        self._skipped.not_audio[file.path] = file.stamp
                    else:
                        self._summary.not_audio += 1  # judged only by its name, so not remembered
                advance(1)
        return embedded, copied

    def _mend(self, snapshot: Snapshot) -> Snapshot:
        if unchecked := migration.unchecked(snapshot, self.library):
            from sonant.index.stored.writer import Writer

            with Writer(self.folder, snapshot) as writer:
                wrong = migration.check(writer, unchecked, self.watcher.reading)
                replaced = {file.path: file for file in wrong}
                self._summary.mended = sum(self._embed(writer, wrong, replaced, snapshot.config))
            return self.copy.current()
        return snapshot

    def _add_texts(self, snapshot: Snapshot) -> Snapshot:
        """Give indexed files the tags, and if they are wanted the spoken words, that they lack."""
        if untagged := migration.untagged(snapshot, self.library):
            migration.add_tags(self.folder, snapshot, untagged, self.watcher.reading)
            snapshot = self.copy.current()
        if self.transcribe:
            lacking = snapshot.files(~snapshot.column("has_speech"))
            if files := [file for file in lacking if self.library.files.get(file.path) == file.stamp]:
                self._summary.transcribed = add_speech(
                    self.folder, snapshot, files, self.transcribe, self.watcher.transcribing, self._fail
                )
                snapshot = self.copy.current()
        return snapshot

    def _note_unreadable(self, snapshot: Snapshot, changes: Changes) -> None:
        folders = self.library.unreadable_folders
        reasons = dict.fromkeys(changes.misnamed, "Its name is not UTF-8, which Parquet needs. Rename it.")
        for path, error in (folders | self.library.unreadable_files).items():
            reasons[path] = f"It cannot be read: {error.strerror}."
        for path, reason in reasons.items():
            if path in folders or is_named_as_audio(path) or snapshot.under(path):
                self._fail(path, reason)
            else:
                self._summary.not_audio += 1

    def _fail(self, path: str, reason: str) -> None:
        self._summary.unreadable += 1
        self._skipped.failed[path] = reason
        self.watcher.on_error(path, reason)
