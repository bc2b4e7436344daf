"""A searchable sound library."""

import os
from collections.abc import Generator, Iterable
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

from numpy.typing import ArrayLike

from sonant.audio import Samples
from sonant.errors import InvalidInput
from sonant.index.description import describe
from sonant.index.results import Description, Hit, Summary
from sonant.index.searching.excerpt import read_excerpt
from sonant.index.searching.filters import Filters
from sonant.index.searching.hits import find_hits
from sonant.index.searching.query import Examples, Query, check_limit, checked_vector
from sonant.index.stored.search_copy import SearchCopy
from sonant.index.stored.skipped import Skipped
from sonant.index.watcher import Watcher
from sonant.sound import Embedder, Embedding, Window
from sonant.sound.windows import check_hop

DEFAULT_HITS = 10


class FilterOptions(TypedDict, total=False):
    under: str | os.PathLike[str] | None
    """A folder or one file. A relative path starts in the working folder, or else at the library's top."""
    min_duration: float | None
    """Of the whole file, in seconds."""
    max_duration: float | None


class Index:
    """A folder of Parquet files. Searches always see its latest state, whoever changed it."""

    def __init__(self, path: str | os.PathLike[str], embedder: Embedder | None = None) -> None:
        self.path = Path(path)
        self.embedder = embedder or Embedder()
        self._copy = SearchCopy(self.path)

    @property
    def model(self) -> str:
        """The identity of the model that made the vectors."""
        return self._copy.current().recipe.model

    def check(self) -> None:
        """Raise unless the index exists and was made by the embedder's model."""
        self._copy.current().recipe.check_model(self.embedder.model)

    def describe(self) -> Description:
        """What the index holds, and what its updates could not read. This needs no model."""
        return describe(self._copy.current(), Skipped.load(self.path))

    def folders(self, under: str | None = None, limit: int = 1000) -> list[str]:
        """The folders that hold indexed files, below `under` or the library's top. Shallowest come first."""
        return self._copy.current().folders(under, limit)

    def update(
        self,
        folders: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        hop: float | None = None,
        prune: bool = False,
        ray: str | None = None,
        watcher: Watcher | None = None,
    ) -> Summary:
        """Embed what is new in the folders, follow what has moved, and drop what is deleted.

        A missing index is created, and `hop` is fixed then. Without `prune`, the files of other folders stay,
        and a folder that has lost most of its sound is an error. `ray` is a cluster's address.
        """
        from sonant.index.updating.embedding import Engine, embed_files
        from sonant.index.updating.update import Update

        if hop is not None:
            check_hop(hop)
        engine: Engine = partial(embed_files, self.embedder)
        if ray is not None:
            from sonant.index.updating.cluster import embed_on_ray

            engine = partial(embed_on_ray, ray)
        names = [folders] if isinstance(folders, str | os.PathLike) else list(folders)
        if not names or "" in names:
            raise InvalidInput("A folder's name is empty. Name each folder to index, or . for this one.")
        update = Update(self.path, self._copy, engine, watcher or Watcher(), prune)
        return update.run(map(Path, names), self.embedder.model, hop)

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
        steps = self.stream_search(text, limit, like=like, channel=channel, **filters)
        return next(step for step in steps if isinstance(step, list))

    def stream_search(
        self,
        text: str | None = None,
        limit: int = DEFAULT_HITS,
        *,
        like: Examples | None = None,
        channel: int | None = None,
        **filters: Unpack[FilterOptions],
    ) -> Generator[Window | Embedding | list[Hit], None, None]:
        """`search` in short steps: each example as `Embedder.stream` gives it, and lastly the hits."""
        check_limit(limit)
        query, snapshot = Query(text, like, channel), self._copy.current()
        chosen = Filters(snapshot, **filters)
        snapshot.recipe.check_model(self.embedder.model)
        if chosen.pass_all:
            snapshot.prefetch()
        vector = yield from query.embed(self.embedder)
        snapshot.recipe.check_model(self.embedder.model)  # which is now that of the weights that ran
        yield find_hits(snapshot, vector, limit, chosen)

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
