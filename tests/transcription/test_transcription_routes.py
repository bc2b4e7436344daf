import io
import json

import numpy as np
import openai
import pysubs2
import pytest
import soundfile

NDJSON = {"Accept": "application/x-ndjson"}


@pytest.fixture(scope="module")
def client(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0) as client:
        yield client


@pytest.fixture(scope="module")
def create(client, talk):
    return lambda **fields: client.audio.transcriptions.create(
        **{"model": "whisper-1", "file": talk.path, **fields}
    )


@pytest.fixture(scope="module")
def breaking_late(talk):
    """Speech, then minutes of silence, and then samples that are no numbers."""
    samples, rate = soundfile.read(talk.path, dtype="float32")
    whole = np.concatenate([samples, np.zeros(300 * rate), np.full(rate, np.nan)])
    soundfile.write(file := io.BytesIO(), whole, rate, "FLOAT", format="WAV")
    return file.getvalue()


def test_the_models_are_listed(client):
    assert {"parakeet", "whisper-1", "gpt-transcribe"} <= {model.id for model in client.models.list()}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"language": "ja"}, "does not know the language 'ja'. It knows bg, cs"),
        ({"languages": ["zh", "ko"]}, "does not know the language 'zh'"),
        ({"response_format": "diarized_json"}, "response_format"),
        ({"timestamp_granularities": ["letter"]}, "timestamp_granularities"),
        ({"response_format": "srt", "stream": True}, "Leave out `stream`"),
    ],
)
def test_what_cannot_be_given_is_refused_before_the_model_is_needed(create, fields, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        create(**fields)


@pytest.mark.parametrize("query", ["format=doc", "channel=0", "sounds=maybe"])
def test_a_wrong_option_is_named(server, query):
    reply = server.http.post(f"/transcribe?{query}", content=b"x")
    assert (reply.status_code, query.split("=")[0] in reply.json()["error"]["message"].lower()) == (400, True)


@pytest.mark.parakeet
def test_transcribe_gives_the_same_whole_or_streamed(server, talk):
    body = server.http.post("/transcribe", content=talk.path.read_bytes()).json()
    assert (body["model"], body["text"], body["unsupported_seconds"]) == ("parakeet", talk.text, 0)
    assert [word["start"] for word in body["words"]] == pytest.approx([w.start for w in talk.words], abs=0.3)
    reply = server.http.post("/transcribe", files={"file": talk.path.read_bytes()}, headers=NDJSON)
    *segments, last = map(json.loads, reply.iter_lines())
    assert [word for segment in segments for word in segment.pop("words")] == body["words"]
    assert (segments, last["duration"]) == (body["segments"], pytest.approx(talk.duration, abs=0.01))


@pytest.mark.parakeet
def test_one_channel_is_heard_alone(server, talk):
    samples, rate = soundfile.read(talk.path)
    soundfile.write(file := io.BytesIO(), np.stack([0 * samples, samples], 1), rate, format="WAV")
    replies = [
        server.http.post(f"/transcribe?format=text&channel={n}", content=file.getvalue()) for n in (1, 2)
    ]
    assert [reply.text.splitlines() for reply in replies] == [[], talk.sentences]


@pytest.mark.parakeet
def test_a_sound_after_the_words_gets_a_cue_on_request(server, cli, talk):
    samples, rate = soundfile.read(talk.path)
    time = np.arange(4 * rate) / rate
    siren = 0.3 * np.sin(2 * np.pi * 900 * time + 600 * np.sin(np.pi * time))
    soundfile.write(
        file := io.BytesIO(), np.concatenate([samples, np.zeros(rate), siren]), rate, format="WAV"
    )
    subtitles = server.http.post("/transcribe?format=srt&sounds=true", content=file.getvalue()).text
    *said, sound = pysubs2.SSAFile.from_string(subtitles)
    assert ([cue.text for cue in said], sound.text[0] + sound.text[-1]) == (talk.sentences, "[]")
    assert sound.start / 1000 == pytest.approx(talk.duration + 1, abs=0.5)
    assert (
        cli("transcribe", "-", "--sounds", "--format", "srt", input=file.getvalue()).stdout.decode()
        == subtitles
    )


@pytest.mark.parakeet
def test_openais_client_gets_each_format(create, talk):
    plain = create(language="en-US", prompt="Weather", temperature=0.2, include=["logprobs"])
    assert (plain.text, plain.usage.seconds) == (talk.text, np.ceil(talk.duration))
    assert [each.token for each in plain.logprobs if -2 < each.logprob <= 0] == talk.text.split()
    assert create(response_format="text", languages=["ja", "en"]) == f"{talk.text}\n"
    for format in ("srt", "vtt"):
        cues = pysubs2.SSAFile.from_string(create(response_format=format))
        assert (cues.format, [cue.text for cue in cues]) == (format, talk.sentences)


@pytest.mark.parakeet
def test_verbose_json_fits_the_clients_types(create, talk):
    reply = create(response_format="verbose_json", timestamp_granularities=["word", "segment"], language="en")
    openai.types.audio.TranscriptionVerbose.model_validate(reply.to_dict())
    assert (reply.language, "".join(segment.text for segment in reply.segments)) == (
        "english",
        f" {talk.text}",
    )
    assert [word.end for word in reply.words] == pytest.approx([word.end for word in talk.words], abs=0.5)
    assert create(response_format="verbose_json").words is None


@pytest.mark.parakeet
def test_streamed_deltas_join_into_the_text(create, talk):
    *deltas, done = create(stream=True)
    assert (done.type, done.text) == ("transcript.text.done", talk.text)
    assert [event.delta for event in deltas] == [talk.sentences[0], f" {talk.sentences[1]}"]


@pytest.mark.parakeet
def test_a_failure_is_an_error_before_a_stream_and_inside_it(server, create, breaking_late):
    with pytest.raises(openai.BadRequestError):
        create(file=b"not audio", stream=True)
    events = create(file=breaking_late, stream=True)
    with pytest.raises(openai.APIError, match="NaN"):
        list(events)
    reply = server.http.post("/transcribe", content=breaking_late, headers=NDJSON)
    assert (reply.status_code, list(json.loads(reply.text.splitlines()[-1]))) == (200, ["error"])


@pytest.mark.parakeet
def test_preloading_loads_the_model_before_the_first_request(start_server):
    assert "parakeet_encoder" in start_server(preload="transcription").http.get("/health").json()["stages"]


def test_an_upload_that_is_not_audio_starts_no_download(start_server, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    server = start_server(home=tmp_path / "home")
    for path in "/transcribe", "/v1/audio/transcriptions":
        fields = {"model": "whisper-1"} if "v1" in path else {}
        answer = server.http.post(path, files={"file": b"Dear Sir, this is a letter."}, data=fields)
        assert answer.status_code == 400, answer.text
    assert "Preparing parakeet" not in server.log()
    soundfile.write(file := io.BytesIO(), np.zeros(8000), 8000, format="WAV")
    assert server.http.post("/transcribe", content=file.getvalue()).status_code == 503
    assert "Preparing parakeet" in server.log()
