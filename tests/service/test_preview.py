"""`/preview` gives any recording as an MP3 with a constant bit rate."""

import io
import subprocess

import numpy as np
import pytest
import soundfile

ENCODER_DELAY_SECONDS = 0.04


def file_of(samples, rate, container):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format=container)
    return file.getvalue()


@pytest.mark.parametrize("channel", [1, 2])
def test_a_channel_keeps_its_times_in_frames_of_one_size(server, channel):
    time = np.arange(5 * 44_100)[:, None] / 44_100
    beeps = 0.5 * np.sin(2 * np.pi * 1000 * time) * (time // 1 == [1, 2])
    reply = server.http.post(f"/preview?channel={channel}", content=file_of(beeps, 44_100, "CAF"))
    assert reply.headers["content-type"] == "audio/mpeg"
    assert set(reply.content[::288]) == {0xFF}  # each frame starts with its sync word

    samples, rate = soundfile.read(io.BytesIO(reply.content))
    loud = np.flatnonzero(abs(samples) > 0.25) / rate
    assert [loud[0], loud[-1]] == pytest.approx([channel, channel + 1], abs=ENCODER_DELAY_SECONDS)


@pytest.mark.parametrize(
    ("body", "cause"),
    [(b"words", "not audio"), (file_of(np.zeros(9), 500, "WAV"), "Hz")],
    ids=["text", "sample rate"],
)
def test_what_cannot_be_heard_is_refused_as_detect_refuses_it(server, body, cause):
    preview, detect = (server.http.post(path, content=body) for path in ("/preview", "/detect"))
    assert preview.status_code == detect.status_code
    assert preview.json()["error"]["message"] == detect.json()["error"]["message"]
    assert cause in preview.json()["error"]["message"]


@pytest.mark.parametrize(("peak", "status"), [(9999, 200), (1, 400)])
def test_the_status_waits_until_samples_have_been_scanned(server, peak, status):
    np.save(file := io.BytesIO(), np.array([peak, -peak] * 4000))
    assert server.http.post("/preview?sample_rate=8000", content=file.getvalue()).status_code == status


def test_more_than_a_day_of_sound_is_refused(server, program, tmp_path):
    silence = ["-f", "lavfi", "-i", "anullsrc=r=1000:cl=mono:n=65535:d=100000", "-frame_size", "65535"]
    subprocess.run([program("ffmpeg"), "-v", "error", *silence, tmp_path / "days.flac"], check=True)
    reply = server.http.post("/preview", content=(tmp_path / "days.flac").read_bytes())
    assert reply.status_code == 413
    assert "24 hours" in reply.json()["error"]["message"]
