"""Downloads from the Hugging Face Hub, into its own cache. A file that is there already costs no request."""

from __future__ import annotations

import errno
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sonant_models.entry import file_sha256
from sonant_models.errors import StoreError
from sonant_models.package import HubFile, Package
from sonant_models.workspace import disk_error

_EXTRAS_GRACE_SECONDS = 5
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS, errno.ENOTDIR)


def download(file: HubFile) -> Path:
    """A copy that does not match the file's hash is fetched again."""
    for again in (False, True):
        path = _fetch(file, again)
        if file.sha256 is None or file_sha256(path) == file.sha256:
            return path
    raise StoreError(
        f"{file.path} from {file.repository} arrived damaged. Check any proxy or mirror (HF_ENDPOINT)."
        " Then try again."
    )


@contextmanager
def fetching_extras(package: Package) -> Iterator[None]:
    """On a first download, brings the extras in meanwhile. Stragglers are fetched when needed."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    weights = package.weights
    if not package.extras or try_to_load_from_cache(
        weights.repository, weights.path, revision=weights.revision
    ):
        yield
        return

    def fetch() -> None:
        with suppress(Exception):
            snapshot_download(weights.repository, revision=weights.revision, allow_patterns=package.extras)

    thread = threading.Thread(target=fetch, daemon=True)
    thread.start()
    yield
    thread.join(_EXTRAS_GRACE_SECONDS)


def _fetch(file: HubFile, again: bool) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(file.repository, file.path, revision=file.revision, force_download=again))
    except Exception as error:  # its errors, and its HTTP client's, have no common base
        if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            raise disk_error(error, "the Hugging Face cache", "HF_HOME") from error
        raise StoreError(
            f"Cannot download {file.path} from {file.repository} ({type(error).__name__}). Connect to the "
            "network and try again, or run `sonant models build` on a machine that is connected and copy its "
            "SONANT_HOME here."
        ) from error
