"""Dropping folders from an index, whether or not they still exist."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sonant.errors import NotFound
from sonant.index import migration
from sonant.index.results import Watcher
from sonant.index.searching.query import locate
from sonant.index.stored.files import is_under
from sonant.index.stored.folder import Skipped, locked
from sonant.index.stored.search_copy import SearchCopy
from sonant.index.stored.writer import Writer
from sonant.index.updating.library import Library


def forget(index: Path, copy: SearchCopy, names: Sequence[str]) -> int:
    """Returns how many files had rows. If one name matches nothing, no row is dropped."""
    copy.current()  # so that no folder is made for an index that does not exist
    with locked(index):
        snapshot, skipped = copy.current(verify=True), Skipped.load(index)
        folders = {locate(snapshot, name) for name in names}
        for folder in folders:
            if not snapshot.under(folder) and skipped.without(partial(is_under, folder=folder)) == skipped:
                raise NotFound(f"The index holds nothing in {folder}. Give the path as a hit shows it.")
        # Rows are set aside by their digest, and Parquet readers need one format in all the parts.
        undigested = {file for folder in folders for file in snapshot.under(folder) if not file.digest}
        if migration.add_digests(index, snapshot, undigested, Library([], (), index), Watcher().reading):
            snapshot = copy.current()
        files = {file for folder in folders for file in snapshot.under(folder)}
        with Writer(index, snapshot) as writer:
            writer.keep(list(files))
            writer.remove(files)
        skipped.without(lambda path: any(is_under(path, folder) for folder in folders)).save(index)
    copy.current()  # so that the next search need not wait for it
    return len(files)
