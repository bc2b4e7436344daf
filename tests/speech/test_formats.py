import base64
import io
import wave

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from sonant import InvalidInput
from sonant.speech import Chunk, Speech
from sonant.speech.formats import Encoding
from sonant.speech.results import encode_stream
from sonant.speech.stretch import stretch

CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "mp3", "opus": "opus", "aac": "aac"}


def tone(seconds, rate=24000, hertz=440):
    return (0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def streamed(samples, name, rate=24000, cuts=3):
    chunks = [Chunk(part, rate, ()) for part in np.array_split(samples, cuts)]
    return [audio for audio, _ in encode_stream(chunks, Encoding.named(name, rate))]


def loud_seconds(samples, rate=24000):
    loud = np.flatnonzero(np.abs(samples) > 0.25)
    return (loud[-1] - loud[0]) / rate


@pytest.mark.parametrize("rate", [8000, 24000, 48000])
@pytest.mark.parametrize("name", CODECS)
def test_a_stream_is_one_file_that_is_loud_to_its_last_sample(name, rate, decode):
    parts = streamed(tone(3.01, rate), name, rate)
    assert loud_seconds(decode(b"".join(parts))) == pytest.approx(3.01, abs=0.005)


@pytest.mark.parametrize("name", CODECS)
def test_an_encoder_holds_little_back(name, decode):
    assert loud_seconds(decode(streamed(tone(3), name)[0])) > 0.75


@pytest.mark.parametrize("name", CODECS)
def test_a_saved_file_states_its_codec_and_length(name, probe, tmp_path):
    Speech(tone(2), 24000, ()).save(tmp_path / f"tone.{name}")
    stream = probe(tmp_path / f"tone.{name}")
    assert (stream["codec_name"], stream["channels"]) == (CODECS[name], 1)
    if name != "aac":  # ADTS has no header to state a length in
        assert float(stream["duration"]) == pytest.approx(2, abs=0.08)


def test_strict_readers_find_every_sample_of_a_saved_file(tmp_path):
    speech = Speech(tone(1), 24000, ())
    speech.save(tmp_path / "tone.wav")
    speech.save(tmp_path / "tone.flac")
    with wave.open(str(tmp_path / "tone.wav")) as file:
        assert file.getparams()[:4] == (1, 2, 24000, 24000)
    np.testing.assert_allclose(soundfile.read(tmp_path / "tone.flac")[0], speech.samples, atol=2**-15)


@given(st.lists(st.floats(-2, 2, width=32), min_size=1, max_size=50), st.integers(1, 5))
def test_pcm_and_wav_hold_the_samples_however_they_are_cut_and_never_wrap(values, cuts):
    samples = np.array(values, np.float32)
    pcm, wav = (b"".join(streamed(samples, name, cuts=cuts)) for name in ("pcm", "wav"))
    np.testing.assert_allclose(np.frombuffer(pcm, "<i2") / 32768, samples.clip(-1, 1), atol=2**-15)
    assert wav[4:8] == wav[40:44] == b"\xff" * 4
    assert soundfile.read(io.BytesIO(wav), dtype="int16")[0].tobytes() == pcm


def test_a_rate_that_the_codec_lacks_is_refused_with_those_it_has():
    with pytest.raises(InvalidInput, match="48000"):
        streamed(tone(0.1), "opus", 44100)


@pytest.mark.parametrize(("bitrate", "rate"), [(32, 24000), (160, 24000), (192, 44100)])
def test_an_mp3_has_the_bit_rate_asked_for_at_a_sample_rate_that_allows_it(bitrate, rate, probe, tmp_path):
    encoding = Encoding.named("mp3", bitrate=bitrate)
    (tmp_path / "a.mp3").write_bytes(encoding.encode(tone(2, encoding.sample_rate)))
    stream = probe(tmp_path / "a.mp3")
    assert (int(stream["sample_rate"]), int(stream["bit_rate"])) == (rate, 1000 * bitrate)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("mp3", 24000, 192), "144, 160"),
        (("opus", None, 128_000), "6 to 256"),
        (("wav", None, 64), "no bit rate to choose"),
        (("mulaw", 24000), "8000"),
    ],
)
def test_an_encoding_that_cannot_be_is_refused_with_those_that_can(arguments, cause):
    with pytest.raises(InvalidInput, match=cause):
        Encoding.named(*arguments)


@pytest.mark.parametrize(("name", "subtype"), [("mulaw", "ULAW"), ("alaw", "ALAW")])
def test_telephone_formats_are_bare_g711_at_8_khz(name, subtype):
    assert Encoding.named(name).sample_rate == 8000
    data = io.BytesIO(b"".join(streamed(tone(1, 8000), name, 8000)))
    heard, _ = soundfile.read(data, format="RAW", subtype=subtype, samplerate=8000, channels=1)
    np.testing.assert_allclose(heard, tone(1, 8000), atol=0.02)


def test_chromium_plays_and_decodes_every_format(program, hello, tmp_path):
    from playwright.sync_api import sync_playwright

    script = """async data => {
        const bytes = Uint8Array.from(atob(data), c => c.charCodeAt(0));
        const audio = new Audio(URL.createObjectURL(new Blob([bytes])));
        await new Promise((ready, fail) => { audio.oncanplaythrough = ready; audio.onerror = fail; });
        return (await new OfflineAudioContext(1, 1, 24000).decodeAudioData(bytes.buffer)).duration;
    }"""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        for name in CODECS:
            hello.save(tmp_path / f"hello.{name}")
            for data in (b"".join(streamed(hello.samples, name)), (tmp_path / f"hello.{name}").read_bytes()):
                extra = page.evaluate(script, base64.b64encode(data).decode()) - hello.duration
                assert -0.001 < extra < 0.1, name


@pytest.mark.parametrize("tempo", [0.4, 0.5, 1.3, 2.6])
def test_stretching_changes_the_length_and_keeps_the_pitch(tempo):
    result = stretch(tone(2), 24000, tempo)
    assert len(result) / 24000 == pytest.approx(2 / tempo, rel=0.05)
    assert np.abs(np.fft.rfft(result)).argmax() * 24000 / len(result) == pytest.approx(440, abs=3)
