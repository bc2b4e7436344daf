"""The work of indexing, on this machine or on a Ray worker."""

from collections.abc import Callable, Generator, Sequence
from typing import TypeAlias

from sonant.errors import SonantError, Unavailable
from sonant.index.stored.identity import Identity, read_digest, read_stamp
from sonant.index.stored.recipe import Recipe
from sonant.sound import Embedder, Embedding

Outcome: TypeAlias = tuple[Identity, Embedding | SonantError]
"""A file, which has its digest if it was embedded, with its windows or the reason why it has none."""
Engine: TypeAlias = Callable[[Sequence[Identity], Recipe], Generator[Outcome, None, None]]


def embed_files(
    embedder: Embedder, files: Sequence[Identity], recipe: Recipe
) -> Generator[Outcome, None, None]:
    recipe.check_model(embedder.model)
    clips = embedder.embed_many([file.path for file in files], recipe.hop, return_errors=True)
    for file, clip in zip(files, clips, strict=True):
        if isinstance(clip, SonantError):
            yield file, clip
            continue
        recipe.check_model(embedder.model)  # which is now that of the weights that ran
        known = file._replace(digest=file.digest or read_digest(file.path, file.stamp))
        # A new ctime alone may be a tag, or a cloud drive fetching the file. Then the content decides, by
        # a digest from before it was heard and one from after.
        if known.digest and read_stamp(file.path) == file.stamp:
            yield known, clip
        elif known.digest and not file.digest:
            yield from embed_files(embedder, [known], recipe)
        elif known.digest and read_digest(file.path, file.stamp) == known.digest:
            yield known, clip
        else:
            yield file, Unavailable("It changed while it was being read. Index it again when it is complete.")
