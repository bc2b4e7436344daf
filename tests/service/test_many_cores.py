"""With 16 threads, a book, an index run and a transcript each have 16 items in work at once, and few more.

The models are stand-ins that wait for each other, since 16 real ones would take gigabytes and a minute.
"""

import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import sonant
from sonant.book import make_audiobook
from sonant.concurrency import pool
from sonant.sound import encoder
from sonant_models.kokoro import Kokoro, Utterance

THREADS, ITEMS = 16, 60


class Meeting:
    """Holds every caller until THREADS are inside at once."""

    def __init__(self):
        self.most = self.begun = self._inside = 0
        self._lock, self._full = threading.Lock(), threading.Event()

    @contextmanager
    def attend(self):
        with self._lock:
            self._inside, self.begun = self._inside + 1, self.begun + 1
            self.most = max(self.most, self._inside)
            if self._inside == THREADS:
                self._full.set()
        self._full.wait(60)
        self._full.set()  # after a time-out, so that the test fails soon
        time.sleep(0.002)
        yield
        with self._lock:
            self._inside -= 1


@pytest.fixture
def meeting(monkeypatch):
    monkeypatch.setattr(pool, "size", lambda: THREADS)
    monkeypatch.delenv("SONANT_THREADS", raising=False)
    return Meeting()


def tone(seconds, rate, hertz=440):
    return 0.1 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate).astype(np.float32)


@pytest.mark.parametrize("cores", [THREADS, 64])
def test_a_book(meeting, monkeypatch, tmp_path, cores):
    """More cores start no more parts, so that memory stays bounded."""

    def speak(self, utterance):
        with meeting.attend():
            speakers.add(threading.current_thread())
            return tone(utterance.durations.sum() / 40, 24_000)

    speakers = set()
    monkeypatch.setattr(pool, "size", lambda: cores)
    monkeypatch.setattr(Kokoro, "speak", speak)
    monkeypatch.setattr(
        Kokoro,
        "encode",
        lambda self, phonemes, *_: Utterance(None, None, None, np.full(len(phonemes) + 2, 1)),
    )
    (source := tmp_path / "book.md").write_text("".join(f"# Day {n}\n\nIt rained.\n\n" for n in range(40)))
    steps = []
    made = make_audiobook(source, tmp_path / "book.m4b", progress=lambda *step: steps.append(step))
    assert meeting.most == len(speakers) == THREADS
    assert made.spoken == tuple(range(1, 41))
    assert steps == sorted(steps) and steps[-1][0] == steps[-1][1]


def test_an_index_run(meeting, monkeypatch, tmp_path):
    def embed(self, samples):
        with meeting.attend():
            return np.eye(512, dtype=np.float32)[0]

    monkeypatch.setattr(encoder.Encoder, "_embed_samples", embed)
    (library := tmp_path / "library").mkdir()
    for n in range(ITEMS):
        soundfile.write(library / f"{n}.wav", tone(0.5, 8000, 200 + n), 8000)
    embedder = sonant.Embedder()
    embedder._encoder.store.prepare("clap_audio")
    assert sonant.Index(tmp_path / "index", embedder).update(library).embedded == ITEMS
    assert meeting.most == THREADS


def test_a_transcript(meeting, monkeypatch):
    def encode(samples):
        with meeting.attend():
            return np.zeros((len(samples) // 1280, 640), np.float32)

    def decode(batch):
        decoders.append(threading.current_thread())
        decoded.extend(batch)
        return [[] for _ in batch]

    def recording():
        for read in range(5 * ITEMS):
            backlog.append(read - len(decoded))
            yield np.concatenate([tone(0.5, 16_000), np.zeros(24_000, np.float32)])

    decoders, decoded, backlog = [], [], []
    transcriber = sonant.Transcriber()
    transcriber._model = SimpleNamespace(encode=encode, decode=decode)
    monkeypatch.setattr(transcriber._encoder.store, "prepare", lambda model: None)
    transcriber.transcribe((recording(), 16_000))
    assert meeting.most == THREADS
    assert len(decoded) >= 5 * ITEMS
    assert max(backlog) <= 4 * THREADS
    assert set(decoders) - {threading.current_thread()}
