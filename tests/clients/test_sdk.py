"""Both clients against a real server. Expected values come from plain HTTP calls and from libsndfile."""

import asyncio
import dataclasses
import gzip
import inspect
import io
import os
import threading

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import sonant_client
from sonant import index, sound, speech, transcription
from sonant.speech.synthesizer import SpeechOptions
from sonant_client import AsyncClient, AuthenticationError, Client, InvalidRequest, routes


class Awaited:
    """An AsyncClient behind Client's manners, so that one test serves both."""

    def __init__(self, runner, client):
        self.runner, self.client = runner, client

    def __getattr__(self, name):
        async def call(*args, **kwargs):
            result = getattr(self.client, name)(*args, **kwargs)
            return [item async for item in result] if inspect.isasyncgen(result) else await result

        return lambda *args, **kwargs: self.runner.run(call(*args, **kwargs))


@pytest.fixture(params=["sync", "async"])
def client(request, locked_server):
    if request.param == "sync":
        with Client(locked_server.url, api_key="open-sesame") as client:
            yield client
    else:
        with asyncio.Runner() as runner:
            client = Awaited(runner, AsyncClient(locked_server.url, api_key="open-sesame"))
            yield client
            client.aclose()


@pytest.fixture(scope="module")
def beep_vector(locked_server, sounds):
    return locked_server.http.post("/embed", content=sounds.beep.read_bytes()).json()["embedding"]


@pytest.fixture(scope="module")
def hello(locked_server):
    answer = locked_server.http.post("/synthesize", json={"text": "Hi there.", "speed": 1.5})
    return soundfile.read(io.BytesIO(answer.content), dtype="float32")[0]


def test_both_clients_have_every_route():
    described = {
        name
        for name, value in inspect.getmembers(routes, inspect.isfunction)
        if value.__module__ == routes.__name__ and name[0] != "_"
    }
    for kind in (Client, AsyncClient):
        assert {getattr(kind, name).__name__ for name in described} == described
    assert list(inspect.signature(Client().embed).parameters) == ["audio", "hop", "channel"]


def test_embed_gives_numpy_vectors(client, sounds, beep_vector):
    clip = client.embed(sounds.beep)
    assert clip.embedding.dtype == np.float32
    assert clip.duration == 2
    np.testing.assert_allclose(clip.embedding, beep_vector, atol=1e-6)


def test_every_form_of_audio_gives_the_same_vector(locked_server, sounds, beep_vector, tmp_path):
    data = sounds.beep.read_bytes()
    just_written = io.BytesIO()
    just_written.write(data)
    (tmp_path / "beep.gz").write_bytes(gzip.compress(data))
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[data], daemon=True).start()
    with (
        Client(locked_server.url, api_key="open-sesame") as client,
        sounds.beep.open("rb") as file,
        gzip.open(tmp_path / "beep.gz") as zipped,
    ):
        arrays = [soundfile.read(sounds.beep), soundfile.read(sounds.beep, dtype="int16")]
        for audio in (data, file, just_written, zipped, str(tmp_path / "pipe"), *arrays):
            np.testing.assert_allclose(client.embed(audio).embedding, beep_vector, atol=1e-6)
        assert not file.closed


@settings(max_examples=8)
@given(
    channels=st.integers(1, 3),
    rate=st.integers(8000, 96_000),
    dtype=st.sampled_from(["float32", "float64", "int16", ">i2", "int32"]),
    channels_first=st.booleans(),
)
def test_an_array_is_heard_as_the_file_that_holds_it(locked_server, channels, rate, dtype, channels_first):
    pcm = np.random.default_rng(rate).integers(-9000, 9000, (rate // 4, channels), np.int16)
    file = io.BytesIO()
    soundfile.write(file, pcm, rate, format="WAV")
    file.seek(0)
    samples = soundfile.read(file, dtype=np.dtype(dtype).name, always_2d=True)[0].astype(dtype)
    with Client(locked_server.url, api_key="open-sesame") as client:
        heard = client.embed((samples.T if channels_first else samples, rate))
        assert heard.embedding @ client.embed(file).embedding > 0.9999


@pytest.mark.parametrize(
    ("audio", "cause"),
    [
        (np.zeros(100), "with its rate"),
        ((np.array([None]), 8000), "numbers"),
        (io.StringIO("RIFF"), "'rb'"),
    ],
)
def test_unusable_audio_is_refused_before_it_is_sent(audio, cause, unused_url):
    with pytest.raises(InvalidRequest, match=cause):
        Client(unused_url).embed(audio)


def test_windows_stream_and_are_labelled(client, sounds):
    windows = list(client.stream_windows(sounds.both))
    assert [(window.start, window.end) for window in windows] == [(0, 10), (10, 20)]
    texts = client.embed_text(sounds.labels)
    assert [np.argmax(texts @ window.embedding) for window in windows] == [0, 1]
    np.testing.assert_allclose(client.embed_text(sounds.labels[1]), texts[1], atol=1e-6)
    labelled = client.classify(sounds.both, sounds.labels)
    assert [window.scores[0].label for window in labelled.windows] == sounds.labels


def test_search_finds_a_file_and_gives_its_sound(client, sounds):
    (hit,) = client.search("static noise", limit=np.int64(1))
    assert hit.path == str(sounds.noise)
    np.testing.assert_array_equal(client.hit_audio(hit).samples, soundfile.read(sounds.noise)[0])
    assert client.search_like(sounds.beep)[0].path == str(sounds.beep)


def test_search_by_name_exports_and_duplicates(client, sounds):
    (hit,) = client.search("beeps", by=["name", "words"])
    assert (hit.path, hit.matched, hit.weak) == (str(sounds.beep), ["name"], False)
    assert client.search("beep", like=sounds.beep, by=["sound", "name"])[0].matched == ["sound", "name"]
    np.testing.assert_array_equal(
        soundfile.read(io.BytesIO(client.export_hit(hit)))[0], soundfile.read(hit.path)[0]
    )
    copies = [f"{sounds.folder}/{day}/takes/thud.wav" for day in ("tuesday", "wednesday")]
    assert [each.files for each in client.duplicates()] == [[copies]]


def test_speech_is_the_same_whole_or_streamed(client, hello, tmp_path):
    speech = client.synthesize("Hi there.", speed=1.5)
    np.testing.assert_array_equal(speech.samples, hello)
    assert soundfile.info(speech.save(tmp_path / "hi.wav")).frames == len(hello)
    with pytest.raises(InvalidRequest, match="is wav"):
        speech.save(tmp_path / "hi.mp3")

    chunks = list(client.stream_speech("Hi there.", speed=1.5))
    np.testing.assert_array_equal(np.concatenate([chunk.samples for chunk in chunks]), hello)
    assert [(word.word, word.offset) for chunk in chunks for word in chunk.words] == [("Hi", 0), ("there", 3)]
    pcm = b"".join(client.stream_audio("Hi there.", speed=1.5, format="pcm"))
    np.testing.assert_array_equal(np.frombuffer(pcm, "<i2") / 32768, hello)


def test_saved_speech_has_the_format_of_its_name_and_a_failure_keeps_the_old_file(client, hello, tmp_path):
    path = client.save_speech("Hi there.", tmp_path / "hi.FLAC", speed=1.5)
    with pytest.raises(InvalidRequest, match="nobody"):
        client.save_speech("Hi there.", path, voice="nobody")
    assert list(tmp_path.iterdir()) == [path]
    assert soundfile.info(path).format == "FLAC"
    np.testing.assert_array_equal(soundfile.read(path)[0], hello)


@pytest.mark.parametrize(
    "options", [{"format": "ulaw"}, {"format": "mp3", "bitrate": 192}, {"format": "aac", "bitrate": 192}]
)
def test_a_sound_states_the_rate_that_the_server_chose(client, options):
    sound = client.synthesize("[pause:1s]", **options)
    if sound.format == "mulaw":
        assert sound.sample_rate == len(sound.data) == 8000
    else:
        with av.open(io.BytesIO(sound.data)) as file:
            assert sound.sample_rate == file.streams.audio[0].rate == 44_100


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [("Hi.", {"speed": float("nan")}, "speed"), ("Hi.", {"voice": b"a"}, "bytes"), ([None], {}, "strings")],
)
def test_what_json_cannot_hold_is_an_invalid_request(client, text, options, cause):
    with pytest.raises(InvalidRequest, match=cause):
        client.synthesize(text, **options)


def test_a_search_takes_words_with_files_and_filters(client, sounds):
    (hit,) = client.search("a tone", like=[sounds.beep], limit=1)
    assert hit.path.endswith(sounds.beep.name)
    assert client.search(like=sounds.beep, min_duration=3600) == []
    assert {each.path for each in client.search("noise", under=hit.path)} == {hit.path}
    assert client.describe_index().files >= 2


def test_events_are_the_same_whole_or_streamed_and_an_example_teaches_one(client, sounds):
    samples, rate = soundfile.read(sounds.beep, dtype="float32")
    recording = (
        np.concatenate([np.zeros(4 * rate, np.float32), samples, np.zeros(4 * rate, np.float32)]),
        rate,
    )
    for example in (sounds.beep, [(samples, rate)]):
        (event,) = client.detect(recording, examples={"mine": example}).events
        assert (event.label, event.start) == ("mine", pytest.approx(4, abs=1))
    assert list(client.stream_events(recording, examples={"mine": example})) == [event]


@pytest.mark.parakeet
def test_a_transcript_is_the_same_whole_or_streamed(client, talk):
    transcript = client.transcribe(talk.path)
    assert (transcript.text, transcript.duration) == (talk.text, pytest.approx(talk.duration, abs=0.01))
    assert [word.word for word in transcript.words] == talk.text.split()
    assert list(client.stream_segments(soundfile.read(talk.path))) == transcript.segments
    assert client.subtitles(talk.path, format="vtt").startswith("WEBVTT\n\n1\n00:00:00.")


def test_a_requests_lexicon_changes_its_reading_and_no_others(client):
    reading = client.read("Ask Siobhan.", lexicon={"Siobhan": "my friend"})
    assert (reading.spoken, reading.phonemes) == ("Ask my friend.", client.phonemize("Ask my friend."))
    assert client.read("Ask Siobhan.").spoken == "Ask Siobhan."


def test_results_and_options_have_the_librarys_names():
    for library in (sound, speech, index, transcription):
        for name in set(library.__all__) & set(sonant_client.__all__):
            theirs = {field.name for field in dataclasses.fields(getattr(library, name))}
            theirs |= {n for n in ("text", "words") if name == "Transcript"}  # properties
            ours = set(getattr(sonant_client, name).model_fields)
            assert ours ^ theirs <= {"model", "caption", "ends_sentence"}, name
    ours = routes.SpeechOptions.__annotations__.keys()
    assert ours - {"bitrate", "phonemes", "start"} == SpeechOptions.__annotations__.keys()


def test_lists_and_status(client, locked_server):
    http = locked_server.http
    assert client.health().model_dump() == http.get("/health").json()
    assert [voice.model_dump() for voice in client.voices()] == http.get("/voices").json()["voices"]
    assert [model.model_dump() for model in client.models()] == http.get("/models").json()["models"]
    assert client.phonemize("Hi.") == http.post("/phonemize", json={"text": "Hi."}).json()["phonemes"]
    assert "# TYPE sonant_" in client.metrics()


def test_predict_exchanges_tensors(client):
    rain = np.array([[0, 9946, 2]], np.int32)  # RoBERTa's tokens for "rain"
    (vector,) = client.predict("clap_text", {"input_ids": rain})["text_embeds"]
    np.testing.assert_allclose(vector / np.linalg.norm(vector), client.embed_text("rain"), atol=1e-5)


def test_an_error_carries_the_servers_message(client, locked_server):
    expected = locked_server.http.post("/embed", content=b"not audio").json()["error"]["message"]
    with pytest.raises(InvalidRequest) as caught:
        client.embed(b"not audio")
    assert (str(caught.value), caught.value.status) == (expected, 400)
    assert caught.value.request_id in locked_server.log()


def test_the_environment_names_the_server_and_its_key(locked_server, monkeypatch, unused_url):
    monkeypatch.setenv("SONANT_URL", locked_server.url.removeprefix("http://") + "/ ")
    monkeypatch.setenv("http_proxy", unused_url)
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(AuthenticationError, match="key"):
        Client().embed(bytes(20_000_000))  # refused while it is still being sent
    monkeypatch.setenv("SONANT_API_KEY", "open-sesame\n")
    assert "default" in [voice.name for voice in Client().voices()]
