"""A searchable sound library."""

import os
import time
from collections.abc import Generator, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Never, TypedDict, Unpack

from numpy.typing import ArrayLike

from sonant.audio import Samples
from sonant.errors import InvalidInput, NotFound, Unavailable
from sonant.files.folders import Paths, listed
from sonant.index.results import Damage, Description, Duplicates, Failure, Hit, Summary, Watcher
from sonant.index.searching.excerpt import read_excerpt
from sonant.index.searching.hits import find_hits
from sonant.index.searching.query import (
    Examples,
    Query,
    Sources,
    check_limit,
    checked_vector,
    locate,
    passing_files,
    query_job,
)
from sonant.index.searching.sound import Sound
from sonant.index.stored.folder import Skipped
from sonant.index.stored.search_copy import SearchCopy
from sonant.index.stored.text_copy import TextCopy
from sonant.jobs import Job, Step
from sonant.sound import Embedder
from sonant.sound.windows import check_hop

if TYPE_CHECKING:
    from sonant.transcription import Transcriber

DEFAULT_HITS = 10
WATCH_SECONDS = 2.0
_IDLE_SHARE = 10  # a watch rests this many times as long as a look at unchanged folders takes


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
        self._text = TextCopy(self.path)

    def check(self) -> None:
        """Raise unless the index exists and was made by the embedder's model. It is then ready to search."""
        (snapshot := self._copy.current()).config.check_model(self.embedder.model)
        self._text.use(snapshot, lambda text: None)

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
            words=int(snapshot.column("has_speech").sum()),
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
        words: bool = False,
        ray: str | None = None,
        watcher: Watcher | None = None,
    ) -> Summary:
        """Embed what is new in the folders, follow what has moved, and drop what is deleted.

        A missing index is created, and `hop` is fixed then. A folder that has lost most of its sound is an
        error, unless `prune` is set. Files that match a pattern of `exclude` keep any rows that they have,
        and so do the files of other folders. `words` also indexes what is said. `ray` is a cluster's address.
        """
        from sonant.index.updating.embedding import EmbedFiles, embed_files
        from sonant.index.updating.library import Library
        from sonant.index.updating.speech import TranscribeFiles, transcribe_files
        from sonant.index.updating.update import Update

        if hop is not None:
            check_hop(hop)
        embed: EmbedFiles = partial(embed_files, self.embedder)
        if ray is not None:
            from sonant.index.updating.cluster import on_ray

            embed = partial(on_ray, ray, Embedder, embed_files)
        transcribe: TranscribeFiles | None = None
        if words and ray is not None:
            transcribe = partial(on_ray, ray, type(self._transcriber), transcribe_files)
        elif words:
            transcribe = partial(transcribe_files, self._transcriber)
        library = Library(_names(folders), exclude, self.path)
        update = Update(self.path, self._copy, library, embed, transcribe, watcher or Watcher())
        return update.run(self.embedder.model, hop, prune)

    @cached_property
    def _transcriber(self) -> "Transcriber":
        from sonant.transcription import Transcriber

        return Transcriber(self.embedder.settings)

    def watch(self, folders: Paths, **options: Any) -> Iterator[Summary]:
        """Update now and every few seconds, without end. Yields the first summary, and each that has news.

        The options are those of `update`. Only the first update prunes, or raises if a drive is unplugged.
        Later ones wait for it to come back.
        """
        watcher = options.get("watcher") or Watcher()
        options["exclude"] = listed(options.get("exclude", ()))
        update = partial(self.update, _names(folders), **options)
        yield (last := update())
        trouble, rest = "", WATCH_SECONDS
        while True:
            time.sleep(rest)
            began = time.monotonic()
            try:
                self._copy.current()  # or an update would begin a new index where its drive was mounted
                summary, trouble = update(prune=False), ""
            except (NotFound, Unavailable, OSError) as error:
                if str(error) != trouble:
                    watcher.on_wait(trouble := str(error))
                continue
            changes = summary.embedded, summary.removed, summary.moved, summary.copied, summary.transcribed
            if any(changes) or summary.unreadable != last.unreadable:
                yield (last := summary)
            else:
                rest = max(WATCH_SECONDS, _IDLE_SHARE * (time.monotonic() - began))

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
        by: Sources | None = None,
        channel: int | None = None,
        **filters: Unpack[FilterOptions],
    ) -> list[Hit]:
        """The moments that best match a text, one or more examples, or both. Best first.

        `by` is where to look: any of "sound", "name" (with folders and tags), "tags" and "words".
        `channel` is the one to hear of each example.
        """
        return self.search_job(text, limit, like=like, by=by, channel=channel, **filters).result()

    def search_job(
        self,
        text: str | None = None,
        limit: int = DEFAULT_HITS,
        *,
        like: Examples | None = None,
        by: Sources | None = None,
        channel: int | None = None,
        **filters: Unpack[FilterOptions],
    ) -> Job[float, list[Hit]]:
        """`search` as a job, whose items are the examples' lengths in seconds."""
        check_limit(limit)
        query = query_job(self.embedder, text, like, channel, by)

        def work() -> Generator[Step[float], None, list[Hit]]:
            snapshot = self._copy.current()
            passing = passing_files(snapshot, **filters)
            snapshot.config.check_model(self.embedder.model)
            if query.models and passing.all():
                snapshot.prefetch()
            yield from query.steps()
            snapshot.config.check_model(self.embedder.model)  # which is now that of the weights that ran
            find = partial(find_hits, snapshot, query.result(), limit, passing)
            return self._text.use(snapshot, find) if query.result().wording else find()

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
        return find_hits(snapshot, Query(Sound(query[None])), limit, passing_files(snapshot, **filters))

    def excerpt(self, path: str, start: float, end: float) -> Samples:
        """The 48 kHz samples of a span of an indexed file, if that is still as it was indexed."""
        return read_excerpt(self._copy.current(), path, start, end)

    def write_excerpt(self, path: str, start: float, end: float, file: IO[bytes]) -> None:
        """Write that span to a seekable file as WAV, at the source's own rate, depth and channels."""
        from sonant.index.searching.export import write_excerpt

        write_excerpt(self._copy.current(), path, start, end, file)

    def export(self, hit: Hit, folder: str | os.PathLike[str]) -> Path:
        """Write a hit's moment as a WAV file in a folder, and return its path. No file is overwritten."""
        from sonant.index.searching.export import export

        return export(self._copy.current(), hit, Path(folder))

    def duplicates(self) -> list[Duplicates]:
        """The files that are copies, or the same sound in another format or at another level."""
        return self.duplicates_job().result()

    def duplicates_job(self) -> Job[Never, list[Duplicates]]:
        """`duplicates` as a job, whose position is the share of the work that is done."""
        from sonant.index.duplicates import find_duplicates

        return Job((), find_duplicates(self._copy.current())).paced()


def _names(folders: Paths) -> list[str]:
    names = listed(folders)
    if not names or "" in names:
        raise InvalidInput("A folder's name is empty. Name each folder, or . for this one.")
    return names
