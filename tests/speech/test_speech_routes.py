import base64
import io
import json
import time
import wave

import numpy as np
import pytest

SPOKEN = 'sonant_audio_seconds_total{direction="spoken"}'


def test_the_default_is_a_wav_with_true_sizes(server, hello):
    reply = server.http.post("/synthesize", json={"text": "Hello there."})
    assert reply.headers["content-type"] == "audio/wav"
    with wave.open(io.BytesIO(reply.content)) as file:
        assert file.getparams()[:4] == (1, 2, 24000, len(hello.samples))
        samples = np.frombuffer(file.readframes(len(hello.samples)), "<i2") / 32768
    np.testing.assert_allclose(samples, hello.samples, atol=2e-3)


def test_a_long_wav_is_whole_too(server):
    reply = server.http.post("/synthesize", json={"text": "Hi. [pause:60s] [pause:60s]"})
    assert int(reply.headers["content-length"]) == len(reply.content) > 120 * 48000
    assert int.from_bytes(reply.content[40:44], "little") == len(reply.content) - 44


@pytest.mark.parametrize(
    ("fields", "streams"),
    [({"stream": True}, True), ({"format": "flac"}, True), ({"format": "flac", "stream": False}, False)],
)
def test_what_streams(server, fields, streams, decode):
    reply = server.http.post("/synthesize", json={"text": "Hi.", **fields})
    assert ("content-length" not in reply.headers) == streams
    assert 0.3 < len(decode(reply.content)) / 24000 < 1.5


def test_ndjson_lines_join_to_one_file_and_carry_word_times(server, decode):
    body = {"text": "Hi. [pause:0.5s] Bye.", "format": "mp3", "sample_rate": 16000}
    reply = server.http.post("/synthesize", json=body, headers={"Accept": "application/x-ndjson"})
    lines = [json.loads(line) for line in reply.iter_lines()]
    hi, bye = (word for line in lines for word in line["words"])
    assert hi.keys() == {"word", "start", "end", "offset"}
    assert (hi["word"], hi["offset"], bye["word"], bye["offset"]) == ("Hi", 0, "Bye", 17)
    seconds = len(decode(b"".join(base64.b64decode(line["audio"]) for line in lines))) / 24000
    assert bye["end"] < seconds < bye["end"] + 0.5


def test_a_client_that_hangs_up_stops_the_work_within_a_piece(server):
    before = server.metric(SPOKEN)
    with server.http.stream(
        "POST", "/synthesize", json={"text": "Go on.\n\n" * 500, "format": "pcm"}
    ) as reply:
        piece_seconds = len(next(reply.iter_raw())) / 48000
    while server.metric("sonant_open_requests"):
        time.sleep(0.05)
    assert piece_seconds <= server.metric(SPOKEN) - before < 4  # a piece here is about 1.3 s


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": ""}, "text"),
        ({"voice": "nobody"}, "nobody"),
        ({"voice": "../voices/af_heart"}, "voice"),
        ({"format": "wma"}, "wma"),
        ({"format": "opus", "sample_rate": 44100}, "44100"),
        ({"sample_rate": -8828}, "-8828"),
        ({"format": "flac", "sample_rate": 2**40}, "sample rate"),
        ({"speed": 9, "stream": True}, "speed"),
        ({"spead": 2}, "spead"),
    ],
)
def test_bad_input_is_a_400_that_names_the_cause(server, fields, cause):
    reply = server.http.post("/synthesize", json={"text": "Hi.", **fields})
    assert reply.status_code == 400
    assert cause in reply.json()["error"]["message"]


def test_phonemize_reads_all_of_a_long_text(server):
    reply = server.http.post("/phonemize", json={"text": "Cat. " * 120})
    assert reply.json() == {"phonemes": " ".join(["kˈæt."] * 120), "spoken": " ".join(["Cat."] * 120)}


def test_a_voice_saved_by_the_command_is_listed_by_a_running_server(server, cli):
    assert cli("voices", "save", "duet", "fable(2)+nova").returncode == 0
    entry = {"name": "duet", "language": "en-gb", "source": "saved", "blend": "fable(2)+nova"}
    assert entry in server.http.get("/voices").json()["voices"]
    assert entry in map(json.loads, cli("voices", "--json").stdout.splitlines())
