"""The command and the library on pipes, URLs and a microphone."""

import base64
import io
import json
import os
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import numpy as np
import pytest
import soundfile
import soxr

import loopback
import sonant
from sonant.audio import streams
from sonant.listening import Notice, RawAudio, SoundEnded, SoundStarted

ENDLESS = b"\xff" * 4


def endless(wav):
    return wav[:4] + ENDLESS + wav[8:40] + ENDLESS + wav[44:]


def event_of(line):
    return {name: line[name] for name in ("label", "start", "end", "score")}


@pytest.fixture
def http_source():
    """`http_source(*answers)` is a URL with a password. Each answer takes one request's handler."""
    answers, finished = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.finished = finished
            if self.headers["Authorization"] != "Basic " + base64.b64encode(b"me:hunter2").decode():
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.end_headers()
            else:
                with suppress(ConnectionError):
                    answers.pop(0)(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield lambda *given: answers.extend(given) or f"http://me:hunter2@127.0.0.1:{server.server_port}/a"
        finished.set()
        server.shutdown()


def sending(data, length=None, stalls=False):
    def answer(handler):
        handler.send_response(200)
        if length:
            handler.send_header("Content-Length", length)
        handler.end_headers()
        handler.wfile.write(data)
        if stalls:
            handler.finished.wait()

    return answer


def test_the_command_reports_while_its_pipe_is_open_and_ends_on_ctrl_c_with_what_it_held(alarm):
    command = [*loopback.SONANT, "listen", "-", "--label", alarm.label, "--json"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write(endless(alarm.wav)[: 44 + 2 * 6 * alarm.rate])
        process.stdin.flush()
        started = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGINT)
        (ended,) = map(json.loads, process.stdout)
        assert (process.wait(), process.stderr.read()) == (130, b"")
    assert [(each["type"], each["id"], each["label"]) for each in (started, ended)] == [
        ("started", 1, alarm.label),
        ("event", 1, alarm.label),
    ]


def test_the_command_takes_raw_pcm(cli, alarm):
    stereo = np.repeat(alarm.samples.astype("<i4") << 16, 2).tobytes()
    options = ["--rate", 16000, "--channels", 2, "--encoding", "s32le"]
    done = cli("listen", "-", "-l", alarm.label, *options, input=stereo)
    started, ended = (line.split(maxsplit=3) for line in done.stdout.decode().splitlines())
    assert (done.returncode, started[1], started[3]) == (0, "started", alarm.label)
    assert ended[:3] == ["0:0{start}-0:0{end}".format(**alarm.event), "ended", f"{alarm.event['score']:.2f}"]


@pytest.mark.parametrize("format", ["wav", "ogg", "flac", "mp3", "adts", "webm", "mpegts"])
def test_a_container_is_read_before_its_pipe_ends(program, alarm, format):
    command = [program("ffmpeg"), "-v", "error", "-i", "-", "-f", format, "-"]
    data = subprocess.run(command, input=alarm.wav, capture_output=True, check=True).stdout
    parts = [data[start : start + 500] for start in range(0, len(data), 500)]
    count, seconds = len(parts), 0

    class Pipe:
        def read(self, size):
            part = parts.pop(0) if parts else b""
            parts[:0] = [part[size:]] if part[size:] else []
            return part[:size]

    for block, rate in streams.pipe_blocks(Pipe()):
        seconds += len(block) / rate
        assert 7 * (1 - len(parts) / count) - seconds < 3
    assert seconds == pytest.approx(7, abs=0.2)


def test_a_piped_wav_goes_on_past_the_length_that_its_header_guessed(alarm):
    wav = endless(alarm.wav)[:40] + (1000).to_bytes(4, "little") + alarm.pcm
    assert sum(len(block) for block, _ in streams.pipe_blocks(io.BytesIO(wav))) == len(alarm.samples)


@pytest.mark.parametrize("kind", ["int16", "int32"])
def test_blocks_of_several_channels_are_not_held_back(listener, alarm, kind):
    reported = threading.Event()
    samples = np.outer(alarm.samples, [1, 1]).astype(kind) << 16 * (kind == "int32")

    def microphone():
        yield from np.array_split(samples, 250)
        assert reported.wait(20)

    for report in listener.listen((microphone(), alarm.rate), alarm.label):
        reported.set()
        assert report.start == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize(
    ("source", "cure"),
    [("pcm", "--rate 16000"), ("empty", "is empty"), ("ftp", "must start with"), ("encoding", "one of u8")],
)
def test_a_source_that_cannot_be_read_is_explained(listener, alarm, tmp_path, source, cure):
    (tmp_path / "raw").write_bytes(alarm.pcm if source == "pcm" else b"")
    with subprocess.Popen(["cat", tmp_path / "raw"], stdout=subprocess.PIPE) as cat:
        given = {"ftp": "ftp://127.0.0.1/a", "encoding": RawAudio(cat.stdout, 8000, 1, "s7")}
        with pytest.raises(sonant.InvalidInput, match=cure):
            list(listener.listen(given.get(source, cat.stdout), alarm.label))


def test_a_failing_source_still_gives_what_came_before(listener, alarm):
    def failing():
        yield alarm.samples
        raise OSError("unplugged")

    reports = []
    with pytest.raises(OSError, match="unplugged"):
        reports.extend(listener.listen((failing(), alarm.rate), alarm.label))
    assert event_of(vars(reports[-1])) == alarm.event


def test_a_stream_that_ends_stalls_or_refuses_is_opened_again(listener, alarm, http_source, monkeypatch):
    monkeypatch.setattr(streams, "STALL_SECONDS", 1)
    url = http_source(
        sending(endless(alarm.wav)),
        lambda handler: handler.send_error(503),
        sending(endless(alarm.wav), stalls=True),
        sending(alarm.wav[:20_044], len(alarm.wav)),
        sending(alarm.wav, len(alarm.wav)),  # a whole recording, after which there is no more to come
    )
    reports = list(listener.listen(url, alarm.label))
    notices = [report for report in reports if isinstance(report, Notice)]
    assert [notice.kind for notice in notices] == ["disconnected", "reconnected"] * 3
    assert "nothing came for 1 s" in notices[2].message
    resumed = [0] + [notice.time + notice.seconds for notice in notices[1::2]]
    starts = [report.start for report in reports if isinstance(report, SoundEnded)]
    assert starts == pytest.approx([resumed[n] + alarm.event["start"] for n in (0, 1, 3)], abs=0.01)
    assert resumed[1] > 8  # the waits before two tries are part of the stream's time
    assert "hunter2" not in repr(reports)


def test_a_damaged_recording_is_heard_once_and_a_broken_download_again(listener, alarm, http_source):
    soundfile.write(file := io.BytesIO(), alarm.samples, alarm.rate, format="FLAC")
    whole, cut = file.getvalue(), file.getvalue()[:-1000]
    url = http_source(sending(cut, len(whole)), *[sending(cut, len(cut))] * 3)
    reports = []
    with listener.listen(url, alarm.label) as listening, pytest.raises(sonant.InvalidInput) as caught:
        reports.extend(islice(listening, 7))
    assert list(map(type, reports)) == [SoundStarted, SoundEnded, Notice, Notice, SoundStarted, SoundEnded]
    assert ("damaged" in str(caught.value), caught.value.__context__) == (True, None)


@pytest.mark.parametrize("url", ["http://", "rtsp:///stream", "http://me:hunter2@/a", "http://[::1/a"])
def test_a_url_without_a_host_is_refused_before_anything_is_opened(listener, url):
    with pytest.raises(sonant.InvalidInput, match="must name a host") as caught:
        listener.listen(url, "dog")
    assert "hunter2" not in str(caught.value)


def test_a_program_can_exit_while_its_standard_input_is_open_and_silent(alarm):
    code = f"import sonant, sys; next(sonant.Listener().listen(sys.stdin.buffer, {alarm.label!r}))"
    pipes = dict.fromkeys(["stdin", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        process.stdin.write(endless(alarm.wav))
        process.stdin.flush()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_pipe_in_text_mode_is_explained(listener):
    with subprocess.Popen(["echo", "RIFF"], stdout=subprocess.PIPE, text=True) as echo:
        for source in echo.stdout, RawAudio(echo.stdout, 8000):
            with pytest.raises(sonant.InvalidInput, match="binary mode"):
                list(listener.listen(source, "dog"))


def test_a_whole_mp4_in_a_pipe_is_not_called_damaged(program, alarm, tmp_path):
    command = [program("ffmpeg"), "-v", "error", "-i", "-", "-c:a", "alac", tmp_path / "a.m4a"]
    subprocess.run(command, input=alarm.wav, check=True)
    with (tmp_path / "a.m4a").open("rb") as file, pytest.raises(sonant.InvalidInput, match="Give its path"):
        list(streams.pipe_blocks(file))


def test_no_error_holds_a_password(listener, http_source):
    url = http_source().replace("hunter2", "hunter3")
    with pytest.raises(sonant.Unavailable, match="401") as caught:
        list(listener.listen(url, "dog"))
    assert caught.value.__context__ is None
    assert "hunter3" not in "".join(traceback.format_exception(caught.value))


def test_an_https_failure_points_to_the_certificate(listener, http_source):
    """FFmpeg calls any failed handshake an input/output error."""
    with pytest.raises(sonant.Unavailable, match="its certificate"):
        list(listener.listen(http_source().replace("http", "https"), "dog"))


def test_a_second_source_is_refused_without_being_quoted(cli):
    done = cli("listen", "-l", "dog", "barking", "rtsp://me:hunter2@127.0.0.1/a")
    assert (done.returncode, b"one source" in done.stderr, b"hunter2" in done.stderr) == (1, True, False)


def test_the_microphone_is_the_default(alarm, tmp_path):
    """It is a file behind real PortAudio and ALSA."""
    try:
        import sounddevice  # noqa: F401
    except OSError:
        pytest.skip("needs the PortAudio library")
    if not os.path.isdir("/usr/share/alsa"):  # noqa: PTH112
        pytest.skip("needs ALSA, to put a file in place of the microphone")
    samples = soxr.resample(alarm.samples / np.float32(2**15), alarm.rate, 44_100)
    np.pad(samples, (0, 60 * 44_100)).tofile(tmp_path / "heard")
    device = f'pcm.default {{ type file; slave.pcm.type null; file "/dev/null"; infile "{tmp_path}/heard" }}'
    (tmp_path / "alsa.conf").write_text(device)
    command = [*loopback.SONANT, "listen", "--label", alarm.label, "--json"]
    env = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        started = json.loads(process.stdout.readline())
        process.terminate()
        process.stdout.read()
    assert (started["label"], started["start"]) == (alarm.label, pytest.approx(3, abs=0.2))
    assert process.returncode == -signal.SIGTERM


def test_closing_lets_go_of_the_source(listener, alarm):
    def for_ever():
        while True:
            yield alarm.samples

    with listener.listen((for_ever(), alarm.rate), alarm.label) as listening:
        assert isinstance(next(listening), SoundStarted)
        (reader,) = (thread for thread in threading.enumerate() if thread.name == "sonant-listen")
    reader.join(loopback.PATIENCE_SECONDS)
    assert not reader.is_alive() and list(listening) == []
