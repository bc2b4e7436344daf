"""A searchable sound library."""

import os
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

from numpy.typing import ArrayLike

from sonant.audio import Samples
from sonant.errors import InvalidInput
from sonant.files.folders import Paths, listed
from sonant.index.results import Damage, Description, Failure, Hit, Summary, Watcher
from sonant.index.searching.excerpt import read_excerpt
from sonant.index.searching.hits import find_hits
from sonant.index.searching.query import Examples, Filters, check_limit, checked_vector, locate, query_job
from sonant.index.stored.folder import Skipped
from sonant.index.stored.search_copy import SearchCopy
from sonant.jobs import Job, Step
from sonant.sound import Embedder, Embedding
from sonant.sound.windows import check_hop

DEFAULT_HITS = 10


class FilterOptions(TypedDict, total=False):
    under: str | os.PathLike[str] | None
    """A folder or one file. A relative path starts in the working folder, or else at the library's top."""
    min_duration: float | None
    """This and `max_duration` bound the length of the whole file, in seconds."""
    max_duration: float | None


class Index:
    """A folder of Parquet files. Searches always see its latest state, whoever changed it."""

    def __init__(self, path: str | os.PathLike[str], embedder: Embedder | None = None) -> None:
        self.path = Path(path)
        self.embedder = embedder or Embedder()
        self._copy = SearchCopy(self.path)

    def check(self) -> None:
        """Raise unless the index exists and was made by the embedder's model."""
        self._copy.current().config.check_model(self.embedder.model)

    def describe(self) -> Description:
        """What the index holds, and what its updates could not read. This needs no model."""
        snapshot, skipped = self._copy.current(), Skipped.load(self.path)
        entries = [segment.entry for segment in snapshot.segments]
        damaged = sorted(
            (segment.path(file), float(segment["lost_seconds"][file]))
            for segment, files in snapshot.where(snapshot.column("lost_seconds") > 0)
            for file in files
        )
        return Description(
            folder=snapshot.folder,
            files=sum(entry.files for entry in entries),
            windows=sum(entry.rows for entry in entries),
            hours=float(snapshot.column("duration").sum()) / 3600,
            model=snapshot.config.model,
            hop=snapshot.config.hop,
            format=min(entry.format for entry in entries),
            not_audio=len(skipped.not_audio),
            failed=tuple(  # one reason is a name that is not text
                Failure(os.fsencode(path).decode(errors="replace"), reason)
                for path, reason in sorted(skipped.failed.items())
            ),
            damaged=tuple(Damage(*each) for each in damaged),
        )

    def folders(self, under: str | None = None, limit: int = 1000) -> list[str]:
        """The folders that hold indexed files, below `under` or the library's top. Shallowest come first."""
        snapshot = self._copy.current()
        top = snapshot.folder or "/"
        found, level = list[str](), [locate(snapshot, under, top) if under else top]
        while level and len(found) < limit:
            level = sorted(
                {each for segment in snapshot.segments for outer in level for each in segment.folders(outer)}
            )
            found += level
        return found[:limit]

    def update(
        self,
        folders: Paths,
        *,
        hop: float | None = None,
        prune: bool = False,
        exclude: Paths = (),
        ray: str | None = None,
        watcher: Watcher | None = None,
    ) -> Summary:
        """Embed what is new in the folders, follow what has moved, and drop what is deleted.

        A missing index is created, and `hop` is fixed then. A folder that has lost most of its sound is an
        error, unless `prune` is set. Files that match a pattern of `exclude` keep any rows that they have,
        and so do the files of other folders. `ray` is a cluster's address.
        """
        from sonant.index.updating.embedding import EmbedFiles, embed_files
        from sonant.index.updating.library import Library
        from sonant.index.updating.update import Update

        if hop is not None:
            check_hop(hop)
        embed: EmbedFiles = partial(embed_files, self.embedder)
        if ray is not None:
            from sonant.index.updating.cluster import embed_on_ray

            embed = partial(embed_on_ray, ray)
        library = Library(_names(folders), exclude, self.path)
        update = Update(self.path, self._copy, library, embed, watcher or Watcher())
        return update.run(self.embedder.model, hop, prune)

    def forget(self, folders: Paths) -> int:
        """Drop the rows of folders or files, which need not exist. Returns how many files had rows."""
        from sonant.index.updating.forgetting import forget

        return forget(self.path, self._copy, _names(folders))

    def search(
        self,
        text: str | None = None,
        limit: int = DEFAULT_HITS,
        *,
        like: Examples | None = None,
        channel: int | None = None,
        **filters: Unpack[FilterOptions],
    ) -> list[Hit]:
        """The moments that best match a description, one or more examples, or both. Best first.

        `channel` is the one to hear of each example.
        """
        return self.search_job(text, limit, like=like, channel=channel, **filters).result()

    def search_job(
        self,
        text: str | None = None,
        limit: int = DEFAULT_HITS,
        *,
        like: Examples | None = None,
        channel: int | None = None,
        **filters: Unpack[FilterOptions],
    ) -> Job[Embedding, list[Hit]]:
        """`search` as a job, whose items are the embeddings of the examples."""
        check_limit(limit)
        query = query_job(self.embedder, text, like, channel)

        def work() -> Generator[Step[Embedding], None, list[Hit]]:
            snapshot = self._copy.current()
            chosen = Filters(snapshot, **filters)
            snapshot.config.check_model(self.embedder.model)
            if chosen.pass_all:
                snapshot.prefetch()
            yield from query.steps()
            snapshot.config.check_model(self.embedder.model)  # which is now that of the weights that ran
            return find_hits(snapshot, query.result(), limit, chosen)

        return Job(query.models, work())

    def search_like(self, source: Examples, limit: int = DEFAULT_HITS) -> list[Hit]:
        """Short for `search(like=source)`."""
        return self.search(None, limit, like=source)

    def nearest(
        self, vector: ArrayLike, limit: int = DEFAULT_HITS, **filters: Unpack[FilterOptions]
    ) -> list[Hit]:
        """The moments with the highest cosine to a vector of the index's own model."""
        check_limit(limit)
        query, snapshot = checked_vector(vector), self._copy.current()
        return find_hits(snapshot, query, limit, Filters(snapshot, **filters))

    def excerpt(self, path: str, start: float, end: float) -> Samples:
        """The 48 kHz samples of a span of an indexed file, if that is still as it was indexed."""
        return read_excerpt(self._copy.current(), path, start, end)


def _names(folders: Paths) -> list[str]:
    names = listed(folders)
    if not names or "" in names:
        raise InvalidInput("A folder's name is empty. Name each folder, or . for this one.")
    return names
