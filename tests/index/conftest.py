import io
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import duckdb
import numpy as np
import pytest
import soundfile

from sonant import Embedder, Index
from sonant.index.stored import parts, writer
from sonant.index.stored.files import LibraryFile, Stamp, read_digest, read_stamp
from sonant.index.stored.folder import EmbeddingConfig
from sonant.index.stored.search_copy import SearchCopy
from sonant.jobs import Job


@pytest.fixture(scope="session")
def record():
    """`record(path, "noise", 2)` writes a WAV of noise, or of beeps at a pitch, and returns its path."""

    def write(path, sound, seconds=1):
        time = np.arange(round(seconds * 16_000)) / 16_000
        if sound == "noise":
            samples = np.random.default_rng(0).uniform(-0.3, 0.3, len(time))
        else:
            samples = 0.5 * np.sin(2 * np.pi * sound * time) * (time % 0.5 < 0.2)
        content = io.BytesIO()
        soundfile.write(content, samples, 16_000, format="WAV")
        path.parent.mkdir(parents=True, exist_ok=True)
        earlier = path.stat().st_mtime_ns if path.exists() else None
        path.write_bytes(content.getvalue())
        if earlier:  # the clock may not have ticked since
            os.utime(path, ns=(earlier + 10**9,) * 2)
        return path

    return write


class CountingEmbedder(Embedder):
    """The real model. `heard` holds the names of the files that it was given in batches.

    A test may replace `after_hearing`, which is called once a file is heard and before the index has it.
    """

    def __init__(self):
        super().__init__()
        self.heard = []
        self.after_hearing = lambda: None

    def embedding(self, *arguments, **options):
        real = super().embedding(*arguments, **options)

        def work(sources):
            sources = list(sources)
            self.heard += [Path(source).name for source in sources if isinstance(source, str)]
            for step in real.batch_job(sources).steps():
                if step.items:
                    self.after_hearing()
                yield step

        return SimpleNamespace(
            job=real.job, stream_job=real.stream_job, batch_job=lambda sources: Job((), work(sources))
        )


@pytest.fixture(scope="session")
def embedder():
    return CountingEmbedder()


@pytest.fixture
def index(tmp_path, embedder):
    embedder.heard.clear()
    return Index(tmp_path / "index", embedder)


@pytest.fixture
def spans(tmp_path):
    """`spans()` is the index's rows as DuckDB reads them, with paths from the test's folder."""

    def read():
        query = 'SELECT path, start, "end" FROM read_parquet(?, union_by_name = true) ORDER BY ALL'
        rows = duckdb.execute(query, [f"{tmp_path}/index/*.parquet"]).fetchall()
        return [(os.path.relpath(path, tmp_path), start, end) for path, start, end in rows]

    return read


@pytest.fixture
def sounds(index, record, tmp_path):
    """An indexed folder of three different files."""
    for name, pitch in {"a.wav": 300, "b.wav": 600, "c.wav": 900}.items():
        record(tmp_path / "sounds" / name, pitch)
    index.update(tmp_path / "sounds")
    index.embedder.heard.clear()
    return tmp_path / "sounds"


@pytest.fixture
def at_each_step(index, tmp_path, monkeypatch):
    """`for _ in at_each_step(work)` leaves the index as a kill would, just before each rename in turn.

    A rename is the only step that changes an index. Parts are small and saves constant, so there are many.
    """
    monkeypatch.setattr(parts, "PART_ROWS", 2)
    monkeypatch.setattr(writer, "SAVE_SECONDS", 0)

    def steps(work):
        states, rename = [], os.replace

        def keep_and_rename(draft, target):
            if Path(target).suffix != ".bin":
                states.append(shutil.copytree(index.path, tmp_path / f"state {len(states)}"))
            rename(draft, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", keep_and_rename)
            work()
        assert len(states) > 1
        for state in states:
            shutil.rmtree(index.path)
            yield state.rename(index.path)

    return steps


@pytest.fixture
def stocked(index):
    """`stocked({path: {duration, tags, speech}})` stores files with random vectors, and runs no model."""

    def store(files):
        index.path.mkdir(exist_ok=True)
        writer.create(index.path, EmbeddingConfig(index.embedder.model, 10))
        random = np.random.default_rng(0)
        with writer.Writer(index.path, SearchCopy(index.path).current()) as storing:
            for path, known in files.items():
                duration, stamp = known.get("duration", 1.0), read_stamp(path) or Stamp(0, 0, 0)
                starts = np.arange(0, duration, 10.0)
                vectors = random.choice(np.float32([-1, 1]), (len(starts), 512)) / np.float32(512**0.5)
                digest = read_digest(path, stamp) or known.get("digest", random.bytes(16).hex())
                texts = known.get("tags", ""), known.get("speech")
                content = parts.Content(starts, np.minimum(starts + 10, duration), vectors, 0, *texts)
                storing.put(LibraryFile(str(path), stamp, digest), content)
        return index

    return store
