import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from sonant.index import Index, nearest


@pytest.fixture(scope="module")
def library(record, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    noise = soundfile.read(record(folder / "example.wav", "noise", 10))[0]
    beeps = soundfile.read(record(folder / "sounds/beeps.wav", 880, 10))[0]
    soundfile.write(folder / "sounds/both é&.flac", np.concatenate([beeps[::-1] / 2, noise]), 16_000)
    record(folder / "sounds/swapped.wav", 200)
    Index(folder / "index").update(folder / "sounds")
    record(folder / "sounds/not indexed.wav", 300)
    return folder


@pytest.fixture(scope="module")
def http(serving, library):
    with serving(index=library / "index") as server:
        yield server.http


def where(hit):
    return Path(hit["path"]).name, hit["start"], hit["end"]


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(1, 600), st.sampled_from([0, 0.003, 0.1, 10]))
def test_the_short_cut_finds_what_scoring_every_row_does(seed, limit, spread):
    random = np.random.default_rng(seed)
    cloud = random.standard_normal(512) + spread * random.standard_normal((500, 512))
    vectors = (cloud / np.linalg.norm(cloud, axis=1, keepdims=True)).astype(np.float32)
    query = random.standard_normal(512).astype(np.float32)
    query /= np.linalg.norm(query)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nearest, "DIRECT_ROWS", 0)
        rows, scores = nearest.nearest(vectors, *nearest.quantize(vectors), query, limit)
    exact = vectors.astype(float) @ query
    assert len(set(rows)) == min(limit, 500)
    np.testing.assert_allclose(scores, np.sort(exact)[::-1][:limit], atol=1e-6)
    np.testing.assert_allclose(scores, exact[rows], atol=1e-6)


def test_the_command_gives_the_file_and_the_time(cli, library):
    words = cli("search", "white", "noise", "--index", library / "index", "--json", "-n", 2).stdout
    assert len(words.splitlines()) == 2
    assert where(json.loads(words.splitlines()[0])) == ("both é&.flac", 10, 20)
    like = cli("search", "--like", library / "example.wav", env={"SONANT_INDEX": library / "index"}).stdout
    assert like.decode().split()[1] == "0:10.0-0:20.0"
    assert b"no index" in cli("search", "dog", "--index", library / "nowhere").stderr


def test_the_route_searches_by_words_and_by_example(http, library):
    hits = http.post("/search", json={"text": "white noise", "limit": 3}).json()["hits"]
    assert (len(hits), where(hits[0])) == (3, ("both é&.flac", 10, 20))
    assert (
        http.post("/search", json={"text": "\ufeffwhite\u00a0 noise\r\n", "limit": 3}).json()["hits"] == hits
    )
    example = {"file": (library / "sounds/beeps.wav").read_bytes()}
    (hit,) = http.post("/search", files=example, data={"limit": 1}).json()["hits"]
    assert (where(hit), hit["score"]) == (("beeps.wav", 0, 10), pytest.approx(1, abs=1e-5))
    assert http.post("/search", json={"text": " "}).status_code == 400


def test_a_hit_plays(http, library):
    path = library / "sounds/both é&.flac"
    reply = http.get("/search/audio", params={"path": str(path), "start": 9, "end": 12})
    samples, rate = soundfile.read(io.BytesIO(reply.content))
    expected = soxr.resample(soundfile.read(path)[0], 16_000, 48_000)[9 * rate : 12 * rate]
    np.testing.assert_allclose(samples[1000:], expected[1000:], atol=1e-3)
    for span, status in [({"start": 99}, 400), ({"end": 0}, 400), ({"end": "nan"}, 400), ({"end": 61}, 413)]:
        assert http.get("/search/audio", params={"path": str(path), **span}).status_code == status


def test_no_file_outside_the_index_is_served(http, library):
    swapped = library / "sounds/swapped.wav"
    assert http.get("/search/audio", params={"path": str(swapped)}).status_code == 200
    swapped.unlink()
    swapped.symlink_to(library / "example.wav")
    names = ["../example.wav", "not indexed.wav", "beeps.wav/../../example.wav", "beeps", "", "swapped.wav"]
    joined = f"{library}/sounds/beeps.wav\0{library}/sounds/both é&.flac"
    for path in [*(f"{library}/sounds/{name}" for name in names), "beeps.wav", "", joined]:
        assert http.get("/search/audio", params={"path": path}).status_code == 404


def test_the_copy_is_kept_and_can_be_rebuilt(library, tmp_path, monkeypatch):
    folder = shutil.copytree(library / "index", tmp_path / "index")
    copy = folder / "_search/vectors.bin"
    whole, inode = copy.read_bytes(), copy.stat().st_ino
    expected = Index(folder).nearest(np.ones(512))
    assert copy.stat().st_ino == inode
    for damaged in (b"", whole[:-20], whole[2000:]):
        copy.write_bytes(damaged)
        assert Index(folder).nearest(np.ones(512)) == expected
    shutil.rmtree(copy.parent)
    monkeypatch.setattr(os, "access", lambda *_: False)  # as on a read-only disk, even for root
    assert Index(folder).nearest(np.ones(512)) == expected
    assert not copy.parent.exists()


def test_a_search_sees_what_another_writer_added(record, tmp_path):
    reader = Index(tmp_path / "index")
    for count, name in enumerate("ab", 1):
        Index(tmp_path / "index").update(record(tmp_path / name, 440))
        assert len(reader.nearest(np.ones(512))) == count
