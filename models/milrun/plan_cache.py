"""A planned model on disk: a header, the pickled steps, and the packed weights, which are mapped."""

import io
import mmap
import pickle
import struct
import time
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from milrun import fingerprint
from milrun.ops import OPS
from milrun.sizes import ceil_div
from milrun.storage import replacing

HEADER = struct.Struct("<32s32sQQ")  # the key; the digest and size of the index; the size of the file
ALIGNMENT_BYTES = 128
SMALLEST_MAPPED_BYTES = 4096
SAMPLE_BYTES = 4096
NANOSECONDS = 10**9
ABANDONED_SECONDS = 3600

_OP_NAMES = {id(function): name for name, function in OPS.items()}


class _Index(NamedTuple):
    times: list[int]  # when each file of the package was last changed
    spans: list[tuple[int, int]]  # of each mapped array, from the end of the index
    steps: bytes


class _Pickler(pickle.Pickler):
    """Pickles ops by their MIL names, since some are lambdas."""

    def persistent_id(self, value: Any) -> str | None:
        return _OP_NAMES.get(id(value))


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        return OPS[name]


class PlanFile:
    """A package's cached plan. It is used only if the package, milrun and the platform are unchanged."""

    def __init__(self, folder: Path, package: Path, products: str) -> None:
        self._path, self._times = folder / f"{products}.plan", []
        key = sha256(f"{fingerprint.CODE} {fingerprint.platform()} {products}".encode())
        for path in sorted(package.rglob("*")):
            if path.is_file() and not path.is_relative_to(folder):
                status = path.stat()
                self._times.append(status.st_mtime_ns)
                key.update(f"{path.relative_to(package)!a} {status.st_size}".encode())
                key.update(_samples(path, status.st_size))
        self._key = key.digest()

    def read(self) -> Any:
        """Return the cached model, or None if the file is missing, damaged or outdated."""
        try:
            with self._path.open("rb") as file:
                data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            key, digest, index_size, size = HEADER.unpack_from(data)
        except (OSError, ValueError, struct.error):  # missing, empty or cut off
            return None
        pickled = data[HEADER.size :][:index_size]
        if key != self._key or size != len(data) or sha256(pickled).digest() != digest:
            return None
        index: _Index = pickle.loads(pickled)
        # Archives and container images keep only whole seconds.
        times = zip(self._times, index.times, strict=True)
        if any(now not in (then, then - then % NANOSECONDS) for now, then in times):
            return None
        weights = data[_aligned(HEADER.size + index_size) :]
        arrays = [weights[begin:end] for begin, end in index.spans]
        return _Unpickler(io.BytesIO(index.steps), buffers=arrays).load()

    def write(self, plan: Any) -> None:
        arrays: list[memoryview] = []
        spans: list[tuple[int, int]] = []

        def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
            if (array := buffer.raw()).nbytes < SMALLEST_MAPPED_BYTES:
                return True
            begin = _aligned(spans[-1][1]) if spans else 0
            arrays.append(array)
            spans.append((begin, begin + array.nbytes))
            return False

        _Pickler(pickled := io.BytesIO(), 5, buffer_callback=stays_in_pickle).dump(plan)
        index = pickle.dumps(_Index(self._times, spans, pickled.getvalue()))
        start = _aligned(HEADER.size + len(index))
        size = start + (spans[-1][1] if spans else 0)
        for partial in self._path.parent.glob(f"{self._path.name}.*.partial"):  # of writers that were killed
            if time.time() - partial.stat().st_mtime > ABANDONED_SECONDS:
                partial.unlink(missing_ok=True)
        with replacing(self._path) as file:
            file.write(
                (HEADER.pack(self._key, sha256(index).digest(), len(index), size) + index).ljust(start)
            )
            for (begin, _), array in zip(spans, arrays, strict=True):
                file.write(bytes(start + begin - file.tell()))
                file.write(array)


def _aligned(size: int) -> int:
    return ceil_div(size, ALIGNMENT_BYTES) * ALIGNMENT_BYTES


def _samples(path: Path, size: int) -> bytes:
    """Read the file's start, middle and end, to tell apart packages with equal sizes and times."""
    with path.open("rb", buffering=0) as file:
        parts = []
        for offset in 0, size // 2, max(0, size - SAMPLE_BYTES):
            file.seek(offset)
            parts.append(file.read(SAMPLE_BYTES))
    return b"".join(parts)
