"""`sonant mcp`, as the official SDK's client sees it."""

import ctypes.util
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import soundfile
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

import loopback
from sonant import Embedder, Index, InvalidInput, Synthesizer
from sonant.mcp.paths import new_file

LONG = "Go on.\n\n" * 5000
PATIENCE_SECONDS = 120


@contextmanager
def assistant(folder, command=(*loopback.SONANT, "mcp"), **variables):
    env = os.environ | {name: str(value) for name, value in variables.items()}
    server = StdioServerParameters(command=command[0], args=list(command[1:]), env=env, cwd=folder)
    others = set(psutil.Process().children())
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:

        def start(tool, progress=None, **arguments):
            return portal.start_task_soon(partial(client.call_tool, tool, arguments, None, progress))

        def call(tool, **arguments):
            result = start(tool, **arguments).result(loopback.PATIENCE_SECONDS)
            return result.content[0].text if result.is_error else result.structured_content

        (process,) = set(psutil.Process().children()) - others
        tools = portal.call(client.list_tools).tools
        yield SimpleNamespace(start=start, call=call, tools=tools, folder=folder, process=process)


def with_pages(events=100, characters=16_000):
    """The real command with smaller pages, so that a short recording fills several."""
    sizes = f"results.PAGE_EVENTS, results.PAGE_CHARACTERS = {events}, {characters}"
    code = f"from sonant.mcp import results; {sizes}; from sonant.cli import main; main()"
    return sys.executable, "-c", code, "mcp"


def from_home(path):
    return f"~/{os.path.relpath(path, Path.home().resolve())}"


@pytest.fixture(scope="module")
def sonant(tmp_path_factory, talk):
    folder = tmp_path_factory.mktemp("mcp")
    (folder / "sounds").mkdir()
    soundfile.write(folder / "sounds/hiss.wav", np.random.default_rng(0).normal(0, 0.1, 48_000), 24_000)
    (folder / "sounds/talk.wav").write_bytes(talk.path.read_bytes())
    Index(folder / "index").update(folder / "sounds")
    (folder / "alsa.conf").write_text(
        f'pcm.!default {{ type file; slave.pcm.type null; file "{folder / "played"}" }}'
    )
    (folder / "kept.wav").write_text("mine")
    (folder / "link.wav").symlink_to("kept.wav")
    (folder / "broken.wav").symlink_to("nowhere.wav")
    (folder / "list.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nsounds/talk.wav\n")
    os.mkfifo(folder / "pipe.wav")
    variables = {"ALSA_CONFIG_PATH": folder / "alsa.conf"}
    with assistant(
        folder, (*with_pages(events=1), "--index", from_home(folder / "index")), **variables
    ) as running:
        yield running


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_resting(process):
    before = sum(process.cpu_times()[:2])
    time.sleep(0.4)
    return sum(process.cpu_times()[:2]) - before < 0.02


def test_the_tools_say_which_of_them_writes(sonant):
    reads = {tool.name: tool.annotations.read_only_hint for tool in sonant.tools}
    assert reads == {"speak": False, "voices": True, "transcribe": True, "detect": True, "search": True}
    assert "bf_emma" in sonant.call("voices")["voices"]["en-gb"]


def test_speech_is_saved_in_a_new_file(sonant):
    result = sonant.call("speak", text="Yes.", path="yes.flac", voice="onyx")
    samples, rate = soundfile.read(result["path"])
    assert (result["path"], rate) == (str(sonant.folder / "yes.flac"), 24_000)
    assert result["duration"] == pytest.approx(len(samples) / rate, abs=0.01)
    np.testing.assert_allclose(samples, Synthesizer().synthesize("Yes.", voice="onyx").samples, atol=1e-3)


def test_speech_is_played_and_can_be_stopped(sonant):
    if not (sys.platform == "linux" and ctypes.util.find_library("portaudio")):
        pytest.skip("needs ALSA and PortAudio")
    played = sonant.folder / "played"
    long = sonant.start("speak", text=LONG)
    wait_until(lambda: played.exists() and played.stat().st_size > 9000)
    long.cancel()
    wait_until(lambda: is_resting(sonant.process))
    assert sonant.call("speak", text="Yes.")["path"] is None
    assert np.fromfile(played, np.uint8).any()


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        *[
            ("speak", {"path": f"{name}.wav"}, "exists already")
            for name in ("kept", "link", "broken", "pipe")
        ],
        ("speak", {"path": "no/new.wav"}, "does not exist"),
        ("speak", {"path": "new.txt"}, "Unknown audio format"),
        ("speak", {"path": ".profile"}, "no extension"),
        ("speak", {"path": "a\0.wav"}, "null character"),
        ("speak", {"path": "n" * 300 + ".wav"}, "too long"),
        ("speak", {"path": "new.wav", "voice": "nobody"}, "Unknown voice"),
        ("speak", {"path": "new.wav", "text": " "}, "nothing to say"),
        ("transcribe", {"path": "missing.wav"}, "no file"),
        ("transcribe", {"path": "sounds/hiss.wav", "start": 5}, "ends at 2.0 s"),
        ("transcribe", {"path": "https://me:secret@sounds.test/a.mp3"}, "no URL"),
        ("transcribe", {"path": "file://sounds.test/a.mp3"}, "no URL"),
        ("detect", {"path": "pipe.wav"}, "a pipe"),
        ("detect", {"path": "list.m3u8"}, "not audio"),
        ("search", {"like": ["rtsp://camera.test/"]}, "no URL"),
        ("search", {"query": "rain", "limit": 1000}, "25"),
    ],
)
def test_an_error_names_its_cause_and_changes_no_file(sonant, tool, arguments, cause):
    before = set(sonant.folder.iterdir())
    message = sonant.call(tool, **({"text": "Yes."} if tool == "speak" else {}) | arguments)
    assert cause in message
    assert "secret" not in message
    assert (set(sonant.folder.iterdir()), (sonant.folder / "kept.wav").read_text()) == (before, "mine")


def test_a_file_that_appears_while_the_speech_is_made_is_kept(tmp_path):
    for name, appear in [
        ("a", lambda path: path.write_text("mine")),
        ("b", lambda path: path.symlink_to("c")),
    ]:
        with pytest.raises(InvalidInput, match="exists already"), new_file(tmp_path / name) as file:
            file.write(b"speech")
            appear(tmp_path / name)
    assert ((tmp_path / "a").read_text(), sorted(os.listdir(tmp_path))) == ("mine", ["a", "b"])  # noqa: PTH208


def test_long_work_reports_progress_and_a_cancel_stops_it_and_leaves_no_file(sonant):
    reports, before = [], set(sonant.folder.iterdir())

    async def note(progress, total, message):
        reports.append((progress, total, message))

    call = sonant.start("speak", note, text=LONG, path="long.wav")
    wait_until(lambda: len(reports) > 1 and reports[-1][0] > 1)
    assert sonant.call("voices")
    call.cancel()
    wait_until(lambda: is_resting(sonant.process))
    positions = [progress for progress, _, _ in reports]
    assert (positions, reports[-1][1:]) == (sorted(set(positions)), (len(LONG), "Speaking"))
    assert set(sonant.folder.iterdir()) == before


def test_events_come_in_pages_that_add_up(sonant, talk):
    arguments = {"path": str(talk.path), "labels": ["speech"]}
    pages = [sonant.call("detect", **arguments)]
    while pages[-1]["next_offset"]:
        pages.append(sonant.call("detect", **arguments, offset=pages[-1]["next_offset"]))
    expected = Embedder().detect(talk.path, arguments["labels"]).events
    assert [event["start"] for page in pages for event in page["events"]] == [
        round(e.start, 2) for e in expected
    ]
    assert [page["counts"] for page in pages] == [{"speech": 2}] * 2


def test_a_search_by_words_or_by_example(sonant):
    for arguments, name in [
        ({"query": "a person speaking"}, "talk"),
        ({"like": ["sounds/hiss.wav"]}, "hiss"),
    ]:
        (hit,) = sonant.call("search", limit=1, **arguments)["hits"]
        assert hit["path"] == str(sonant.folder / f"sounds/{name}.wav")


def test_a_path_may_start_at_home_or_be_a_file_url(sonant):
    folder = sonant.folder / "sounds"
    for under in (from_home(folder), folder.as_uri(), "sounds"):
        assert sonant.call("search", query="a person speaking", under=under)["hits"]
    path = sonant.folder / "café #1 100%.wav"
    assert sonant.call("speak", text="Yes.", path=path.as_uri())["path"] == str(path)


@pytest.mark.parakeet
def test_a_transcript_goes_on_past_the_length_that_a_header_claims(sonant, talk, tmp_path):
    soundfile.write(tmp_path / "a.ogg", np.zeros(24_000), 24_000)
    soundfile.write(tmp_path / "b.ogg", *soundfile.read(talk.path))
    joined = tmp_path / "joined.ogg"
    joined.write_bytes(b"".join((tmp_path / f"{name}.ogg").read_bytes() for name in "bba"))
    page = sonant.call("transcribe", path=str(joined), start=talk.duration + talk.words[5].start - 0.5)
    assert [each["text"] for each in page["segments"]] == talk.sentences[1:]


@pytest.mark.parakeet
def test_a_transcript_comes_in_pages_that_add_up(tmp_path, talk):
    with assistant(tmp_path, with_pages(characters=100)) as sonant:
        first = sonant.call("transcribe", path=str(talk.path))
        second = sonant.call("transcribe", path=str(talk.path), start=first["next_start"], sounds=True)
    assert [[each["text"] for each in page["segments"]] for page in (first, second)] == [
        [sentence] for sentence in talk.sentences
    ]
    assert second["segments"][0]["start"] == pytest.approx(talk.words[5].start, abs=0.3)
    assert second["next_start"] is None


NOISY = """
import os, sonant.mcp.tools as tools
def noisy(*arguments):
    print("from Python"), os.system("echo from a child"), os.write(1, b"from a library")
    raise OSError(5, "The disk broke")
tools.paths.recording = noisy
from sonant.cli import main
main()
"""


@pytest.mark.parametrize(("ending", "status"), [(None, 0), (signal.SIGTERM, 143)])
def test_only_the_protocol_reaches_standard_output_and_the_server_ends_in_mid_call(tmp_path, ending, status):
    def send(method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})
        process.stdin.write(json.dumps(message).encode() + b"\n")
        return id and json.loads(process.stdout.readline())

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", NOISY, "mcp"], bufsize=0, cwd=tmp_path, **pipes) as process:
        about = {"name": "test", "version": "1"}
        send("initialize", 1, protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
        send("notifications/initialized")
        assert "The disk broke" in str(send("tools/call", 2, name="detect", arguments={"path": "a"}))
        assert "--index" in str(send("tools/call", 3, name="search", arguments={"query": "rain"}))
        speech = {"text": LONG, "path": "long.wav"}
        assert (
            "progress"
            in send("tools/call", 4, name="speak", arguments=speech, _meta={"progressToken": 1})["params"]
        )
        process.send_signal(ending) if ending else process.stdin.close()
        assert process.wait(PATIENCE_SECONDS) == status
        assert all(json.loads(line)["jsonrpc"] for line in process.stdout)
        assert b"from a child" in process.stderr.read()
    assert not list(tmp_path.iterdir())


def test_without_the_extra_the_command_says_how_to_get_it():
    code = "import sys; sys.modules['mcp'] = None; from sonant.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "mcp"], capture_output=True, input=b"")
    assert (done.returncode, done.stdout, b"'.[mcp]'" in done.stderr) == (1, b"", True)
