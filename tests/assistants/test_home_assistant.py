"""Wyoming's speech to text, its lists, and its announcement. Its speech is in tests/speech/test_live.py."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import read_event, write_event
from wyoming.info import Describe, Info

import loopback
from sonant import Settings, Synthesizer, Transcriber

PCM = 16_000, 2, 1


@pytest.fixture(scope="module")
def server(serving):
    with serving(wyoming=0, voices_dir="") as running:
        yield running


@pytest.fixture
def connection(server):
    port = int(re.search(r"tcp://127\.0\.0\.1:(\d+)", server.log())[1])
    with socket.create_connection(("127.0.0.1", port), 120) as opened, opened.makefile("rwb") as file:
        yield file


def ask(connection, *events):
    for event in events:
        write_event(event.event(), connection)
    return read_event(connection)


def chunks(samples, own_rate, rate, width, channels):
    """PCM as a WAV file has it, in chunks that end in the middle of a sample."""
    scaled = (soxr.resample(samples, own_rate, rate) * 2**31).astype("<i4").repeat(channels)
    data = scaled.view(np.uint8).reshape(-1, 4)[:, 4 - width :] ^ (128 if width == 1 else 0)
    audio = data.tobytes()
    return [AudioChunk(rate, width, channels, audio[at : at + 2047]) for at in range(0, len(audio), 2047)]


def test_an_install_with_no_voice_files_lists_every_language(connection):
    info = Info.from_event(ask(connection, Describe()))
    ((model,),), (program,) = [each.models for each in info.asr], info.tts
    assert (model.installed, len(model.languages), {"en", "de", "uk"} <= set(model.languages)) == (
        True,
        25,
        True,
    )
    languages = {voice.name: voice.languages[0] for voice in program.voices if voice.installed}
    assert set(languages.values()) == {"en_US", "en_GB", "es", "fr_FR", "hi", "it", "pt_BR", "ja", "zh"}
    assert (languages["ff_siwis"], sum(bool(re.match("[a-z][fm]_", name)) for name in languages)) == (
        "fr_FR",
        54,
    )


def test_a_voice_whose_language_needs_a_missing_extra_is_not_listed(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyopenjtalk", None)
    voices = Synthesizer(Settings()).voices.usable()
    assert ("jf_alpha" in voices, "zf_xiaobei" in voices) == (False, True)


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([Transcribe(language="ja")], "does not know the language"),
        ([Transcribe(language=5)], "must be a string"),
        ([AudioChunk(16_000, 5, 1, bytes(10))], "width"),
        ([AudioChunk("16000", 2, 1, bytes(10))], "whole numbers"),
        ([AudioChunk(0, 2, 1, bytes(10))], "sample rate"),
        ([AudioChunk(16_000, 2, 0, bytes(10))], "channels"),
        ([AudioChunk(*PCM, bytes(1)), AudioChunk(8000, 2, 1, bytes(1))], "changed"),
    ],
)
def test_bad_audio_gets_an_error_and_the_connection_is_closed(connection, events, cause):
    assert cause in ask(connection, *events).data["text"]
    assert read_event(connection) is None


def test_no_audio_is_no_text(connection):
    for events in ([Transcribe(language="en-GB"), AudioStart(*PCM)], []):
        assert ask(connection, *events, AudioStop()).data == {"text": ""}


@pytest.mark.parakeet
def test_utterances_of_any_rate_width_and_channels_are_transcribed(connection, talk):
    samples, rate = soundfile.read(talk.path)
    for format in (PCM, (8000, 1, 1), (44_100, 3, 2), (96_000, 4, 4)):
        events = [
            Transcribe(language="en"),
            AudioStart(*format),
            *chunks(samples, rate, *format),
            AudioStop(),
        ]
        assert Transcript.from_event(ask(connection, *events)).text == talk.text


@pytest.mark.parakeet
def test_what_has_no_words_is_no_command(connection, shared):
    foreign = Synthesizer().synthesize("今天天气很好，我们一起去公园散步吧。", voice="zf_xiaobei")
    heard = Transcriber().transcribe((foreign.samples, foreign.sample_rate))
    assert heard.text.startswith("[")
    for samples in (foreign.samples, np.zeros(48_000), np.random.default_rng(0).normal(0, 0.05, 48_000)):
        assert ask(connection, *chunks(samples, 24_000, *PCM), AudioStop()).data == {"text": ""}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_only_a_network_address_is_announced_and_it_is_withdrawn_on_stop(program):
    program("ip")
    script = Path(__file__).with_name("announced.py")
    command = [program("unshare"), "--map-root-user", "--net", sys.executable, script]
    paths = [str(Path(loopback.__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    done = subprocess.run(
        [*command, "10200", "0.0.0.0:10201", "198.51.100.1:10202"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
    assert json.loads(done.stdout) == [
        {"port": 10201, "addresses": ["192.0.2.1"], "then": "Removed"},
        {"port": 10202, "addresses": ["198.51.100.1"], "then": "Removed"},
    ]
