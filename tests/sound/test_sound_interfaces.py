"""The routes and the commands."""

import io
import json
import subprocess
import sys

import numpy as np
import openai
import pytest
import soundfile

NDJSON = {"Accept": "application/x-ndjson"}


@pytest.fixture(scope="module")
def files(made, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audio")
    sounds = {
        "chirp": made.CLIPS["chirp"],
        "hiss": made.CLIPS["hiss"],
        "longer": (made.chirp(12), 48_000),
        "fails late": (np.append(made.hiss(12), np.nan), 48_000),
        "an hour": (np.zeros(3_600_000), 1000),
    }
    for name, sound in sounds.items():
        soundfile.write(folder / name, *sound, "FLOAT", format="WAV")
    return {name: folder / name for name in sounds}


def test_embed_takes_a_form_or_a_raw_body(server, files, references):
    audio = files["chirp"].read_bytes()
    reply = server.http.post("/embed", files={"file": ("wrong.mp3", audio)}).json()
    assert reply == server.http.post("/embed", content=audio).json()
    assert list(reply) == ["model", "duration", "embedding", "windows", "lost_seconds"]
    assert reply["duration"] == 10
    assert reply["embedding"] @ references["clips"][0] > 0.999
    assert [(window["start"], window["end"]) for window in reply["windows"]] == [(0, 10)]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def test_samples_are_uploaded_as_npy(server, made, references):
    hiss, rate = made.CLIPS["hiss"]
    channels_first = np.stack([made.beeps(3.3, rate), hiss], axis=1).T
    form = {"sample_rate": rate, "channel": 2}
    reply = server.http.post("/embed", files={"file": npy(channels_first)}, data=form).json()
    assert reply["embedding"] @ references["clips"][1] > 0.999


def test_a_stream_holds_what_the_whole_reply_does(server, files):
    audio = files["longer"].read_bytes()
    whole = server.http.post("/embed", files={"file": audio}, data={"hop": 1.5}).json()
    *windows, last = map(
        json.loads, server.http.post("/embed?hop=1.5", content=audio, headers=NDJSON).iter_lines()
    )
    assert [window["start"] for window in windows] == [0, 1.5, 2]
    assert {**last, "windows": windows} == whole


def test_a_late_failure_ends_the_stream_with_an_error(server, files):
    reply = server.http.post("/embed", content=files["fails late"].read_bytes(), headers=NDJSON)
    first, last = map(json.loads, reply.iter_lines())
    assert first["end"] == 10
    assert "not finite" in last["error"]["message"]


def test_classify_agrees_with_transformers(server, files, made, references):
    form = {"labels": made.LABELS * 2, "template": made.TEMPLATE}
    reply = server.http.post("/classify", files={"file": files["hiss"].read_bytes()}, data=form).json()
    expected = sorted(zip(references["scores"][1], made.LABELS, strict=True), reverse=True)
    assert reply["scores"] == [{"label": label, "score": pytest.approx(p, abs=0.01)} for p, label in expected]
    assert reply["windows"][0]["scores"][0]["label"] == expected[0][1]


def test_text_routes_agree_with_transformers(server, made, references):
    texts, expected = made.TEXTS[:2], references["texts"][:2]
    ours = server.http.post("/embed/text", json={"texts": texts}).json()
    assert np.vecdot(ours["embeddings"], expected).min() > 0.999
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="any") as client:
        for options in (
            {},
            {"encoding_format": "float", "dimensions": 512},
        ):  # the client's default is base64
            reply = client.embeddings.create(model="text-embedding-3-small", input=texts, **options)
            np.testing.assert_allclose([item.embedding for item in reply.data], ours["embeddings"], atol=1e-6)
        assert reply.model == ours["model"]
        assert client.embeddings.create(model="clap", input="a dog barking").usage.total_tokens == 5


@pytest.mark.parametrize(
    ("route", "request_", "status", "cause"),
    [
        ("/embed", {"content": b""}, 400, "empty"),
        ("/embed", {"content": b"hello" * 999, "headers": NDJSON}, 400, "not audio"),
        ("/embed", {"content": npy(np.zeros(9))}, 400, "sample_rate"),
        ("/embed?sample_rate=8000", {"content": b"RIFF"}, 400, "only for an .npy"),
        ("/embed?sample_rate=8000", {"content": npy(np.zeros(9))[:-1]}, 400, "cut short"),
        ("/embed?sample_rate=8000", {"content": npy(np.array([print]))}, 400, "numbers"),
        ("/embed?sample_rate=8000", {"content": npy(np.zeros(0))}, 400, "no samples"),
        ("/embed?sample_rate=nan", {"content": npy(np.zeros(9))}, 400, "rate"),
        ("/embed?hop=0", {"content": b"x"}, 400, "hop"),
        ("/embed?hop=nan", {"content": b"x"}, 400, "hop"),
        ("/classify", {"files": {"file": b"x"}}, 400, "not audio"),
        ("/classify", {"files": {"file": b"x"}, "data": {"labels": "dog"}}, 400, "two different labels"),
        ("/classify", {"files": {"file": b"x"}, "data": {"labels": list(range(2049))}}, 413, "2,048"),
        ("/embed/text", {"json": {"texts": []}}, 400, "texts"),
        ("/embed/text", {"json": {"texts": ["dog " * 600]}}, 413, "512 tokens"),
        ("/v1/embeddings", {"json": {"input": [[1, 2]]}}, 400, "token ids"),
        ("/v1/embeddings", {"json": {"input": "dog", "dimensions": 8}}, 400, "512"),
        ("/v1/embeddings", {"json": {"input": "data:,", "modality": "audio"}}, 400, "modality"),
        ("/search", {"json": {"text": "dog"}}, 404, "--index"),
    ],
)
def test_bad_requests_get_their_cause(server, route, request_, status, cause):
    reply = server.http.post(route, **request_)
    assert reply.status_code == status
    assert cause in reply.json()["error"]["message"]


def test_a_reply_of_too_many_windows_is_refused(server, files):
    reply = server.http.post("/embed?hop=0.1", content=files["an hour"].read_bytes())
    assert reply.status_code == 413
    assert "larger hop" in reply.json()["error"]["message"]


def test_embed_command_goes_past_a_bad_file_and_then_fails(cli, files, references):
    done = cli("embed", files["chirp"], "gone.wav", "-", input=files["hiss"].read_bytes())
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["path"] for line in lines] == [str(files["chirp"]), "-"]
    assert np.vecdot([line["embedding"] for line in lines], references["clips"][:2]).min() > 0.999
    assert done.returncode == 1
    assert b"gone.wav: There is no such file" in done.stderr


def test_classify_command_shows_the_times(cli, files):
    lines = cli(
        "classify", files["longer"], "-l", "a dog barking", "-l", "a rising whistle"
    ).stdout.splitlines()
    assert lines[1].endswith(b"a rising whistle")
    assert lines[-1].split()[0] == b"0:02.0-0:12.0"


def test_embedding_a_file_imports_nothing_that_it_does_not_need(files, embedder):
    embedder.warm_up()  # a build needs more
    command = [sys.executable, "-X", "importtime", "-m", "sonant", "embed", files["hiss"]]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "av" in imported
    assert not imported & {"librosa", "scipy.signal", "pyarrow", "fastapi", "tokenizers", "coremltools"}
