"""One update: compare, plan, and then change the index in an order that is safe to stop anywhere."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sonant.errors import SonantError
from sonant.index.results import Summary
from sonant.index.stored.folder import locked, read_signature
from sonant.index.stored.identity import Identity
from sonant.index.stored.recipe import Recipe
from sonant.index.stored.removed import Removed, expire
from sonant.index.stored.search_copy import SearchCopy
from sonant.index.stored.skipped import Skipped
from sonant.index.stored.snapshot import Snapshot
from sonant.index.updating.embedding import Engine
from sonant.index.updating.failures import is_failure, is_named_as_audio
from sonant.index.updating.library import Library
from sonant.index.updating.migration import migrate
from sonant.index.updating.places import is_absent
from sonant.index.updating.plan import Changes, Plan, compare, identify, make_plan
from sonant.index.watcher import Watcher
from sonant.sound.windows import WINDOW_SECONDS

if TYPE_CHECKING:
    from sonant.index.stored.writer import Writer


@dataclass
class Update:
    """pyarrow is imported only once there is something to write."""

    folder: Path
    copy: SearchCopy
    engine: Engine
    watcher: Watcher
    prune: bool

    def run(self, roots: Iterable[Path], model: str, hop: float | None) -> Summary:
        library = Library(roots, self.folder)
        with locked(self.folder):
            snapshot = self._open(model, hop)
            earlier = Skipped.load(self.folder)
            changes = compare(snapshot, library, earlier.not_audio, self.prune)
            self._skipped = self._still_skipped(earlier, library, changes)
            self._summary = Summary(unchanged=changes.unchanged)
            try:
                if changes.due or changes.gone:
                    self._change(snapshot, library, changes)
                self._note_closed(library, snapshot)
                self._summary.not_audio += sum(path in library.files for path in self._skipped.not_audio)
            finally:
                if self._skipped != earlier:
                    self._skipped.save(self.folder)
            expire(self.folder)
        self.copy.current()  # so that the next search need not wait for it
        return self._summary

    def _open(self, model: str, hop: float | None) -> Snapshot:
        if not read_signature(self.folder):
            from sonant.index.stored.writer import Writer

            Writer(self.folder, Recipe(model, WINDOW_SECONDS if hop is None else hop), {})
        snapshot = self.copy.current(verify=True)
        snapshot.recipe.check_model(model)
        snapshot.recipe.check_hop(hop)
        return self.copy.current() if migrate(self.folder, snapshot, self.watcher.reading) else snapshot

    def _change(self, snapshot: Snapshot, library: Library, changes: Changes) -> None:
        from sonant.index.stored.writer import Writer

        removed = Removed(self.folder, snapshot.recipe)
        files = identify(changes.due, snapshot, removed.sizes, self.watcher.reading)
        plan = make_plan(snapshot, library, changes, files, self.prune)
        self._summary = plan.summary
        with Writer(self.folder, snapshot.recipe, snapshot.row_counts) as writer:
            self._reassign(writer, plan, library)
            removed.keep([*plan.outdated, *plan.removed])
            writer.expect(plan.outdated)
            unheard = self._reuse(writer, plan.wanted, snapshot, removed)
            if unheard:
                self._embed(writer, unheard, snapshot.recipe, {file.path for file in plan.outdated})
            writer.save()
            writer.remove(plan.removed)

    def _reassign(self, writer: "Writer", plan: Plan, library: Library) -> None:
        by_part: dict[str, dict[str, Identity]] = {}
        for old, new in plan.reassigned:
            by_part.setdefault(old.part, {})[old.path] = new
            self._skipped.failed.pop(new.path, None)
        for part, identities in by_part.items():
            writer.reassign(part, identities)
        if plan.summary.moved:  # what was skipped has moved too, and is looked at in its new place
            for record in self._skipped.failed, self._skipped.not_audio:
                for path in [path for path in record if not library.covers(path) and is_absent(path)]:
                    del record[path]

    def _reuse(
        self, writer: "Writer", files: Sequence[Identity], snapshot: Snapshot, removed: Removed
    ) -> list[Identity]:
        """Store the files whose content has been embedded before, and return the others."""
        from sonant.index.updating.reuse import copied_rows

        twins = snapshot.with_digests({file.digest for file in files if file.digest})
        sources = {twin.digest: self.folder / twin.part for twin in twins} | removed.sources
        known = [file for file in files if file.digest in sources]
        for rows in copied_rows(known, sources):
            writer.put(rows)
        for file in known:
            self._skipped.failed.pop(file.path, None)
        self._summary.copied += len(known)
        return [file for file in files if file.digest not in sources]

    def _embed(self, writer: "Writer", files: Sequence[Identity], recipe: Recipe, indexed: set[str]) -> None:
        from sonant.index.stored.parts import rows_of

        alike: dict[str, list[Identity]] = {}
        for file in files:
            alike.setdefault(file.digest or file.path, []).append(file)
        twins = {first.path: rest for first, *rest in alike.values()}
        outcomes = self.engine([first for first, *_ in alike.values()], recipe)
        with self.watcher.progress(len(alike)) as advance, closing(outcomes):
            for first, clip in outcomes:
                for file in first, *twins[first.path]:
                    self._skipped.failed.pop(file.path, None)
                    if not isinstance(clip, SonantError):
                        writer.put(rows_of(file, clip))
                        self._summary.embedded += file is first
                        self._summary.copied += file is not first
                        if clip.lost_seconds:
                            self.watcher.on_damage(file.path, clip.lost_seconds)
                    elif file.path in indexed or is_failure(file.path, clip):
                        self._fail(file.path, str(clip))
                    elif os.access(file.path, os.R_OK):
                        self._skipped.not_audio[file.path] = file.stamp
                    else:
                        self._summary.not_audio += 1  # judged only by its name, so not remembered
                advance(1)

    def _still_skipped(self, earlier: Skipped, library: Library, changes: Changes) -> Skipped:
        """What the record keeps: other folders' files, failures yet to be tried, and what has not changed."""

        def is_elsewhere(path: str) -> bool:
            return not self.prune and not library.covers(path)

        return Skipped(
            failed={
                path: why for path, why in earlier.failed.items() if path in changes.due or is_elsewhere(path)
            },
            not_audio={
                path: stamp
                for path, stamp in earlier.not_audio.items()
                if (path not in changes.due if path in library.files else is_elsewhere(path))
            },
        )

    def _note_closed(self, library: Library, snapshot: Snapshot) -> None:
        for path, reason in library.closed_folders.items():
            self._fail(path, reason)
        for path, reason in library.closed_files.items():
            if is_named_as_audio(path) or snapshot.find(path):
                self._fail(path, reason)
            else:
                self._summary.not_audio += 1

    def _fail(self, path: str, reason: str) -> None:
        self._summary.unreadable += 1
        self._skipped.failed[path] = reason
        self.watcher.on_error(path, reason)
