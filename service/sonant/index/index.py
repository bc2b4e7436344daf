"""A searchable sound library."""

import os
import threading
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded, NotFound
from sonant.index.layout import Hit, Stamp, Summary, Watcher, check_model
from sonant.index.snapshot import Snapshot, open_snapshot, signature
from sonant.sound import Embedder
from sonant.sound.decode import SAMPLE_RATE, Samples, Source, decode
from sonant.sound.labels import tidy
from sonant.sound.results import DIMENSIONS, unit
from sonant.sound.windows import check_hop

DEFAULT_HITS = 10


class Index:
    """A folder of Parquet files. Searches always see its latest state, whoever changed it."""

    def __init__(self, path: str | os.PathLike[str], embedder: Embedder | None = None) -> None:
        self.path = Path(path)
        self.embedder = embedder or Embedder()
        self._snapshot: Snapshot | None = None
        self._lock = threading.Lock()

    @property
    def model(self) -> str:
        """The identity of the model that made the vectors."""
        return self._current().model

    def check(self) -> None:
        """Raise unless the index exists and was made by the embedder's model."""
        check_model(self.model, self.embedder.model)

    def update(
        self,
        folders: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        hop: float | None = None,
        prune: bool = False,
        ray: str | None = None,
        watcher: Watcher | None = None,
    ) -> Summary:
        """Embed the folders' new and changed files, and drop their deleted ones. Creates a missing index.

        Files that came from other folders stay, unless `prune` is set. `ray` is the address of a cluster
        to do the embedding. `hop` is fixed when the index is created.
        """
        from sonant.index.update import Engine, embed_files, update

        if hop is not None:
            check_hop(hop)
        engine: Engine = partial(embed_files, self.embedder)
        if ray is not None:
            from sonant.index.cluster import embed_on_ray

            engine = partial(embed_on_ray, ray)
        roots = map(Path, [folders] if isinstance(folders, str | os.PathLike) else folders)
        summary = update(
            self.path,
            roots,
            model=self.embedder.model,
            hop=hop,
            prune=prune,
            engine=engine,
            watcher=watcher or Watcher(),
        )
        self._current()  # so that the first search need not build the copy
        return summary

    def search(self, text: str, limit: int = DEFAULT_HITS) -> list[Hit]:
        """The windows that best match a description, best first."""
        self.check()
        return self.nearest(self.embedder.embed_text(tidy(text)), limit)

    def search_like(self, source: Source, limit: int = DEFAULT_HITS) -> list[Hit]:
        """The windows that sound most like an example, best first."""
        self.check()
        return self.nearest(self.embedder.embed(source).embedding, limit)

    def nearest(self, vector: ArrayLike, limit: int = DEFAULT_HITS) -> list[Hit]:
        """The windows with the highest cosine to a vector of the index's own model."""
        query = np.asarray(vector, np.float32)
        if query.shape != (DIMENSIONS,) or not np.isfinite(query).all() or not query.any():
            raise InvalidInput(f"The query must be {DIMENSIONS} finite numbers, not all zero.")
        if not 1 <= limit <= limits.MAX_HITS:
            raise InvalidInput(f"The limit must be from 1 to {limits.MAX_HITS}, not {limit}.")
        return self._current().nearest(unit(query), limit)

    def excerpt(self, path: str, start: float, end: float) -> Samples:
        """The 48 kHz samples of a span of an indexed file, if that is still as it was indexed."""
        if not 0 <= start < end or start > limits.MAX_AUDIO_SECONDS:
            raise InvalidInput("start must be a time within the file, and end must come after it.")
        if end - start > limits.MAX_EXCERPT_SECONDS:
            raise LimitExceeded(f"An excerpt is limited to {limits.MAX_EXCERPT_SECONDS} s. Ask for less.")
        stamp = self._current().stamp(path)
        if stamp is None:
            raise NotFound("That file is not in the index. Give a hit's path exactly as it came.")
        changed = NotFound("That file has changed or gone since it was indexed. Update the index.")
        if not Path(path).is_file() or not os.access(path, os.R_OK):
            raise changed
        wanted, pieces = round((end - start) * SAMPLE_RATE), []
        with Path(path).open("rb") as file, closing(decode(file, start=start)) as blocks:
            if Stamp.of(os.fstat(file.fileno())) != stamp:  # of the open file, so that none can be swapped in
                raise changed
            for block in blocks:
                pieces.append(block[:wanted])
                wanted -= len(pieces[-1])
                if wanted == 0:
                    break
        return np.concatenate(pieces)

    def _current(self) -> Snapshot:
        with self._lock:
            if self._snapshot is None or self._snapshot.signature != signature(self.path):
                self._snapshot = open_snapshot(self.path)
            return self._snapshot
