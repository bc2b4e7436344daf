import io
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from sonant.index import Index, calibration
from sonant.index.searching.sound import Sound


@pytest.fixture(scope="module")
def library(record, embedder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    noise = soundfile.read(record(folder / "example.wav", "noise", 10))[0]
    beeps = soundfile.read(record(folder / "sounds/beeps.wav", 880, 10))[0]
    soundfile.write(folder / "sounds/both é&.flac", np.concatenate([beeps[::-1] / 2, noise]), 16_000)
    record(folder / "sounds/swapped.wav", 200)
    record(folder / "sounds/copies/again.wav", 880, 10)
    (folder / "sounds/cut.wav").write_bytes(b"RIFF")
    Index(folder / "index", embedder).update(folder / "sounds")
    record(folder / "sounds/not indexed.wav", 300)
    return folder


@pytest.fixture(scope="module")
def http(serving, library):
    with serving(index=library / "index") as server:
        yield server.http


def where(hit):
    return Path(hit["path"]).name, hit["start"], hit["end"]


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


def test_an_example_s_level_does_not_matter(library, embedder):
    index, (samples, rate) = (
        Index(library / "index", embedder),
        soundfile.read(library / "sounds/swapped.wav"),
    )
    for gain in 0.01, 2:
        (hit,) = index.search(like=(samples * gain, rate), limit=1)
        assert (Path(hit.path).name, hit.score) == ("swapped.wav", pytest.approx(1, abs=0.01))


def test_hits_for_what_the_library_lacks_are_weak(http, cli, library):
    def marks(text):
        return [hit["weak"] for hit in http.post("/search", json={"text": text}).json()["hits"]]

    assert not marks("static noise")[0]
    for text in "a horse galloping", "zxqv plorth", "un cheval au galop":
        assert all(marks(text))
    done = cli("search", "zxqv plorth", "--index", library / "index")
    assert b"(weak: sound)" in done.stdout and b"Nothing matches well" in done.stderr


def test_with_a_model_of_one_s_own_a_good_match_is_not_weak():
    cosines = np.float32([0.5, 0.1])
    heard = np.pad(np.column_stack([cosines, np.sqrt(1 - cosines**2)]), ((0, 0), (0, 510)))
    sound = Sound(np.eye(1, 512, dtype=np.float32), calibration=calibration.calibration("mine@1"))
    assert sound.judge(heard, np.zeros(2, np.float32))[1].tolist() == [True, False]


def test_a_hit_plays(http, library):
    path = library / "sounds/both é&.flac"
    reply = http.get("/search/audio", params={"path": str(path), "start": 9, "end": 12})
    samples, rate = soundfile.read(io.BytesIO(reply.content))
    expected = soxr.resample(soundfile.read(path)[0], 16_000, 48_000)[9 * rate : 12 * rate]
    np.testing.assert_allclose(samples[1000:], expected[1000:], atol=1e-3)
    for span, status in [({"start": 99}, 400), ({"end": 0}, 400), ({"end": "nan"}, 400), ({"end": 61}, 413)]:
        assert http.get("/search/audio", params={"path": str(path), **span}).status_code == status


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def as_wave(samples):
    """At the model's rate, so that it hears just these samples."""
    soundfile.write(clip := io.BytesIO(), samples, 48_000, "FLOAT", format="WAV")
    return clip.getvalue()


def at_each_level(http, content):
    """What /embed gives for a clip at five peak levels, with three even steps between each and the next."""
    samples, vectors = soundfile.read(io.BytesIO(content), dtype="float32")[0], []
    for decibels in -36, -24, -14, -6, 0:
        clip = as_wave(samples * (10 ** (decibels / 20) / float(np.abs(samples).max())))
        vectors.append(http.post("/embed", files={"file": clip}).json()["embedding"])
    return np.array([np.interp(np.linspace(0, 4, 17), range(5), each) for each in np.transpose(vectors)]).T


def test_the_route_takes_words_with_several_files_and_filters(http, library):
    def names(**request):
        return [Path(hit["path"]).name for hit in http.post("/search", **request).json()["hits"]]

    noise = {"text": "white noise"}
    assert names(json=noise | {"max_duration": 1}) == ["swapped.wav"]
    assert names(json=noise | {"min_duration": 2, "max_duration": 10}) == ["beeps.wav"]
    assert names(json=noise | {"under": "copies"}) == ["again.wav"]
    assert names(json=noise | {"under": f"{library}/sound"}) == []
    for wrong in (
        {"min_duration": -1},
        {"min_duration": 2, "max_duration": 1},
        {"under": "a\0"},
        {"limit": 0},
    ):
        assert http.post("/search", json=noise | wrong).status_code == 400

    clips = (soundfile.read(library / name) for name in ("example.wav", "sounds/beeps.wav"))
    files = [("file", as_wave(soxr.resample(*clip, 48_000))) for clip in clips]
    (hit,) = http.post("/search", files=files, data=noise | {"under": "beeps.wav"}).json()["hits"]
    (wordless,) = http.post("/search", files=files, data={"under": "beeps.wav"}).json()["hits"]
    beeps = http.post("/embed", files={"file": (library / "sounds/beeps.wav").read_bytes()}).json()[
        "embedding"
    ]
    examples = unit(sum(at_each_level(http, content) for _, content in files))
    (caption,) = http.post("/embed/text", json={"texts": ["The sounds of white noise."]}).json()["embeddings"]
    with np.load(calibration.FILE) as arrays:
        words = unit(caption + arrays["correction"].astype(float) @ [*caption, 1])
    assert wordless["score"] == pytest.approx(max(examples @ beeps), abs=1e-5)
    assert hit["score"] == pytest.approx(max(unit(words + examples) @ beeps), abs=1e-5)
    broken = http.post("/search", files=[files[0], ("file", b"not a sound")])
    assert "Example 2: The file is not audio" in broken.json()["error"]["message"]


def test_the_command_takes_what_the_library_does(cli, library, embedder):
    examples = [library / "example.wav", library / "sounds/swapped.wav"]
    options = ["--under", "sounds", "--min-duration", 2, "--max-duration", 15, "--json"]
    done = cli("search", "shrill", "--like", *examples, "--index", "index", *options, cwd=library)
    (hit,) = map(json.loads, done.stdout.splitlines())
    (expected,) = Index(library / "index", embedder).search("shrill", like=examples, under="beeps.wav")
    assert hit["score"] == pytest.approx(expected.score, abs=1e-6)
    assert (hit["duration"], hit["copies"]) == (10, [f"{library}/sounds/copies/again.wav"])


def test_an_index_says_what_it_holds(cli, http, library):
    held = json.loads(cli("index", library / "index", "--json").stdout)
    assert held == http.get("/search/index").json()
    assert held.pop("model").startswith("laion/clap-htsat-fused@")
    assert [each["path"] for each in held.pop("failed")] == [f"{library}/sounds/cut.wav"]
    assert held == {
        "folder": f"{library}/sounds",
        "files": 4,
        "windows": 5,
        "hours": pytest.approx(41 / 3600),
        "hop": 10,
        "format": 3,
        "words": 0,
        "not_audio": 0,
        "damaged": [],
    }
    assert b"cut.wav: The file is not audio" in cli("index", env={"SONANT_INDEX": library / "index"}).stdout


def test_a_search_sees_what_another_writer_added(index, record, tmp_path):
    reader = Index(tmp_path / "index")
    for count, name in enumerate("ab", 1):
        index.update(record(tmp_path / name, 440 * count))
        assert len(reader.nearest(np.ones(512))) == count


def test_no_file_outside_the_index_is_served(http, library):
    swapped = library / "sounds/copies/again.wav"
    assert http.get("/search/audio", params={"path": str(swapped)}).status_code == 200
    swapped.unlink()
    swapped.symlink_to(library / "example.wav")
    names = [
        "../example.wav",
        "not indexed.wav",
        "beeps.wav/../../example.wav",
        "beeps",
        "",
        "copies/again.wav",
    ]
    joined = f"{library}/sounds/beeps.wav\0{library}/sounds/both é&.flac"
    for path in [*(f"{library}/sounds/{name}" for name in names), "beeps.wav", "", joined]:
        assert http.get("/search/audio", params={"path": path}).status_code == 404
