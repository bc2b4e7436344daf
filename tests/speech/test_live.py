"""Text that is still being written: in the library, by a pipe, a WebSocket, the SDK and Wyoming."""

import asyncio
import base64
import ctypes.util
import json
import os
import queue
import re
import select
import signal
import socket as sockets
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, InvalidStatus
from websockets.sync.client import connect
from wyoming.client import AsyncTcpClient
from wyoming.event import read_event, write_event
from wyoming.info import Describe, Info
from wyoming.tts import Synthesize, SynthesizeChunk, SynthesizeStart, SynthesizeStop, SynthesizeVoice

import loopback
import sonant_client
from sonant import FLUSH, InvalidInput

FIRST, REST = "That will be all for today. And", " pay Dr. Lee $4.50."
WORDS = ["That", "will", "be", "all", "for", "today", "And", "pay", "Dr", "Lee", "$4.50"]
PATIENCE_SECONDS = 120


def written(words):
    return [word.word.rstrip(".") for word in words]


@pytest.fixture(scope="module")
def live_server(serving):
    with serving(wyoming=0, workers=1, api_key="open-sesame", alias="alloy=fable") as server:
        yield server


def open_socket(server, **options):
    options = {"additional_headers": {"Authorization": "Bearer open-sesame"}, "proxy": None, **options}
    return connect(server.url.replace("http", "ws") + "/synthesize", **options)


def send(socket, *messages):
    for message in messages:
        socket.send(json.dumps(message))


def answer(socket):
    """A request's lines, and its last message."""
    lines = []
    while "audio" in (message := json.loads(socket.recv(PATIENCE_SECONDS))):
        lines.append(message)
    return lines, message


def wyoming_port(server):
    return int(re.search(r"tcp://127\.0\.0\.1:(\d+)", server.log())[1])


def open_wyoming(server):
    """A file that closes its connection."""
    with sockets.create_connection(("127.0.0.1", wyoming_port(server)), PATIENCE_SECONDS) as connection:
        return connection.makefile("rwb")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def words_of(lines):
    return [word["word"].rstrip(".") for line in lines for word in line["words"]]


def test_speech_starts_before_the_text_ends_and_has_the_whole_texts_words(synthesizer):
    text, asked = FIRST + REST, []

    def letters():
        for letter in text:
            asked.append(letter)
            yield letter

    chunks = synthesizer.stream(letters())
    words = list(next(chunks).words)
    assert len(asked) <= len(FIRST) + 5
    words += [word for chunk in chunks for word in chunk.words]
    assert written(words) == WORDS
    assert all(text.startswith(word.word, word.offset) for word in words)
    assert "".join(word.caption for word in words) == text
    assert [word.start for word in words] == sorted(word.start for word in words)


@pytest.mark.parametrize("rest", [[], [" We", " left."]])
def test_the_first_clause_is_made_before_the_next_word_comes_and_only_once(synthesizer, monkeypatch, rest):
    first, made, speak = "That will be all.", [], synthesizer.model.speak
    whole = synthesizer.synthesize(first).samples
    monkeypatch.setattr(synthesizer.model, "speak", lambda utterance: made.append(1) or speak(utterance))

    def texts():
        yield first
        assert len(made) == 1
        yield from rest

    chunks = list(synthesizer.stream(texts()))
    assert len(made) == len(chunks)
    np.testing.assert_allclose(chunks[0].samples[: len(whole)], whole, atol=0.01)


def test_a_stop_that_ended_nothing_leaves_no_trace(synthesizer):
    speech = synthesizer.synthesize(["Go to example.", "com now."])
    np.testing.assert_array_equal(speech.samples, synthesizer.synthesize("Go to example.com now.").samples)


def test_marks_and_ssml_may_arrive_in_bits(synthesizer):
    for text in ("<speak>Hi. <s>Bye</s></speak>", "Hi. [voice:onyx] Bye."):
        assert written(synthesizer.synthesize(iter(text)).words) == ["Hi", "Bye"]


def test_after_a_change_of_voice_the_text_is_cut_as_its_language_is(synthesizer, shared):
    text = "[voice:ef_dora] Sí, Sra. Paz."
    (chunk,) = synthesizer.stream(iter(text))
    assert [(word.word.rstrip("."), word.offset) for word in chunk.words] == [
        ("Sí", 16),
        ("Sra", 20),
        ("Paz", 25),
    ]


def test_half_an_emoji_breaks_nothing_and_two_halves_are_one(live_server):
    headers = {"Accept": "application/x-ndjson"}
    reply = live_server.http.post("/synthesize", content=json.dumps({"text": "A\ud83db"}), headers=headers)
    assert words_of([reply.json()]) == ["A\ufffdb"]
    client = sonant_client.Client(live_server.url, api_key="open-sesame")
    assert client.phonemize("Hi\ud83d") == client.phonemize("Hi")
    with open_socket(live_server) as socket:
        send(socket, {"text": "\ud83d"}, {"text": "\udc4d Hi", "end": True})
        assert answer(socket)[0][-1]["words"][-1]["offset"] == len("👍 ")


def test_an_empty_reply_is_silence_and_one_in_another_script_is_refused(synthesizer):
    assert not synthesizer.synthesize([]).samples.any()
    with pytest.raises(InvalidInput, match="script"):
        synthesizer.synthesize(["今天天气", "很好。"])


def test_say_speaks_what_a_pipe_has_given_so_far():
    command = [*loopback.SONANT, "say", "-o", "-", "--format", "pcm"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(f"{FIRST} caf".encode() + "é".encode()[:1])
        process.stdin.flush()
        assert np.frombuffer(process.stdout.read(24_000), "<i2").any()
        process.communicate("é.".encode()[1:])
    assert process.returncode == 0


@pytest.mark.parametrize("output", [["-o", "out.wav"], []], ids=["file", "speaker"])
def test_ctrl_c_stops_say_while_its_pipe_is_silent(tmp_path, output):
    if not output and not (sys.platform == "linux" and ctypes.util.find_library("portaudio")):
        pytest.skip("needs ALSA and PortAudio")
    played = tmp_path / "played"
    device = f'pcm.!default {{ type file; slave.pcm.type null; file "{played}" }}'
    (tmp_path / "alsa.conf").write_text(device)
    env = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    command = [*loopback.SONANT, "say", *output]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=tmp_path, env=env) as process:
        process.stdin.write(b"Yes. And then ")
        process.stdin.flush()
        wait_until(lambda: process.poll() or any(path.stat().st_size > 9000 for path in tmp_path.iterdir()))
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 130
    assert {path.name for path in tmp_path.iterdir()} <= {"alsa.conf", "played"}


@pytest.mark.parametrize(
    ("late", "cause"), [(b"", b"nothing to say"), ("[voice:af_x]".encode("utf-16"), b"'af_x'")]
)
def test_a_pipe_that_is_slow_to_start_is_still_read_whole(tmp_path, late, cause):
    command = [*loopback.SONANT, "say", "-o", "out.wav"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, cwd=tmp_path) as process:
        watched, times = psutil.Process(process.pid), [None]

        def is_waiting():
            time.sleep(0.3)
            times.append(watched.cpu_times())
            return times[-1] == times[-2]

        wait_until(is_waiting)
        watched.suspend()  # so that it finds the text and its end together
        process.stdin.write(late)
        process.stdin.close()
        watched.resume()
        assert cause in process.stderr.read()
    assert not list(tmp_path.iterdir())


def test_a_socket_speaks_early_holds_no_worker_while_it_waits_and_takes_the_next_request(live_server):
    with open_socket(live_server) as socket:
        send(socket, {"format": "pcm"}, {"text": FIRST + " pay "})
        first = json.loads(socket.recv(PATIENCE_SECONDS))
        assert live_server.http.post("/phonemize", json={"text": "Hi."}).status_code == 200
        send(socket, {"text": REST[5:]}, {"end": True}, {"format": "mulaw"}, {"text": "Yes."}, {"end": True})
        lines, last = answer(socket)
        assert (words_of([first, *lines]), last) == (WORDS, {"done": True})
        lines, last = answer(socket)
    whole = live_server.http.post("/synthesize", json={"text": "Yes.", "format": "mulaw"}).content
    assert b"".join(base64.b64decode(line["audio"]) for line in lines) == whole


def test_a_socket_speaks_a_finished_sentence_in_a_pause_and_the_rest_at_a_flush(live_server):
    def next_words():
        return words_of([json.loads(socket.recv(PATIENCE_SECONDS))])

    with open_socket(live_server) as socket:
        send(socket, {"flush": True}, {"text": "Let me check."}, {"text": ""})
        assert next_words() == ["Let", "me", "check"]
        send(socket, {"text": " Pay $4."})
        with pytest.raises(TimeoutError):
            socket.recv(1)
        send(socket, {"text": "50 to", "flush": True}, {"flush": True}, {"text": " me"})
        assert next_words() == ["Pay", "$4.50", "to"]
        send(socket, {"flush": True, "end": True})
        lines, last = answer(socket)
        assert (words_of(lines), lines[0]["words"][0]["offset"], last) == (["me"], 27, {"done": True})


def test_wyoming_and_a_pipe_speak_a_finished_sentence_in_a_pause(live_server):
    command = [*loopback.SONANT, "say", "-o", "-", "--format", "pcm"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"One moment.")
        with open_wyoming(live_server) as connection:
            write_event(SynthesizeStart().event(), connection)
            write_event(SynthesizeChunk("One moment.").event(), connection)
            assert [read_event(connection).type for _ in range(2)] == ["audio-start", "audio-chunk"]
        assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]
        assert np.frombuffer(process.communicate()[0], "<i2").any()


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (["Hi", " you"], [["Hi"], ["you"]]),
        (["Hi <think>No.", " Never.</think> you"], [["Hi"], ["you"]]),
        (["<speak>H", "i</speak>", "<speak>you</speak>"], [[], ["Hi"], ["you"]]),
    ],
)
def test_a_flush_in_the_library_speaks_what_is_held_and_no_markup(synthesizer, parts, words):
    heard = []

    def texts():
        for part in parts:
            heard.append([])
            yield from (part, FLUSH)
        heard.append([])

    for chunk in synthesizer.stream(texts()):
        heard[-1] += written(chunk.words)
    assert heard == [*words, []]


def test_the_sdk_flushes(live_server):
    texts, client = queue.Queue(), sonant_client.Client(live_server.url, api_key="open-sesame")
    texts.put("Table 4")
    texts.put(sonant_client.FLUSH)
    chunks = client.stream_speech(iter(texts.get, None))
    assert written(next(chunks).words) == ["Table", "4"]
    texts.put(None)
    assert not list(chunks)


def test_every_cancel_gets_a_reply(live_server):
    done, idle, cancel = {"done": True}, {"done": True, "idle": True}, {"cancel": True}
    with open_socket(live_server) as socket:
        send(socket, cancel, {}, cancel, cancel, {"voice": "nobody"})
        assert [answer(socket)[1] for _ in range(3)] == [idle, done, idle]
        assert "error" in answer(socket)[1]
        send(socket, cancel)
        assert answer(socket)[1] == idle


def test_a_cancel_stops_the_work_also_after_the_end(live_server):
    before = live_server.metric('sonant_audio_seconds_total{direction="spoken"}')
    with open_socket(live_server) as socket:
        send(socket, {}, {"text": "This goes on and on. " * 500}, {"end": True})
        socket.recv(PATIENCE_SECONDS)
        send(socket, {"cancel": True})
        assert answer(socket)[1] == {"done": True}
        assert live_server.metric('sonant_audio_seconds_total{direction="spoken"}') - before < 20
        send(socket, {"cancel": True}, {"text": "Yes.", "end": True})
        assert answer(socket) == ([], {"done": True, "idle": True})
        assert words_of(answer(socket)[0]) == ["Yes"]


def test_a_cancel_is_seen_behind_many_requests_and_drops_the_text_still_on_its_way(live_server):
    before = live_server.metric('sonant_audio_seconds_total{direction="spoken"}')
    with open_socket(live_server) as socket:
        send(socket, *[{"speed": 1, "text": "This goes on and on. " * 3, "end": True}] * 20)
        send(socket, {}, {"cancel": True}, {"text": "Too late."}, {"end": True}, {"text": "", "end": True})
        answers = [answer(socket) for _ in range(22)]
    assert [last for _, last in answers] == [{"done": True}] * 22
    assert not words_of(answers[-1][0])
    assert live_server.metric('sonant_audio_seconds_total{direction="spoken"}') - before < 10


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        (['{"voice": "nobody"}', '{"text": "Hi."}', '{"end": true}'], "Unknown voice"),
        (['{"vioce": "onyx"}'], "'vioce' is not known"),
        (["{}", '{"text": 5}', '{"text": "Hi."}', '{"end": true}'], "must be a string"),
        (["{}", '{"text": null}', '{"text": null, "end": true}'], "must be a string"),
        (["{}", '{"voice": "onyx"}', '{"text": "Hi."}'], "first message"),
        (["{", '{"text": "Hi."}'], "not valid JSON"),
        (["[]"], "JSON object"),
        (["{}", json.dumps({"text": " " * 5_000_001})], "limit"),
    ],
)
def test_a_fault_ends_its_request_with_an_error_and_the_socket_goes_on(live_server, messages, cause):
    with open_socket(live_server) as socket:
        for message in messages:
            socket.send(message)
        lines, last = answer(socket)
        assert (lines, last["error"]["type"]) == ([], "invalid_request_error")
        assert cause in last["error"]["message"]
        send(socket, {"speed": 1}, {"end": True})
        assert answer(socket)[1] == {"done": True}


@pytest.mark.parametrize(
    ("options", "status"), [({"additional_headers": {}}, 401), ({"origin": "https://page.test"}, 403)]
)
def test_the_key_and_the_origin_guard_the_socket(live_server, options, status):
    with pytest.raises(InvalidStatus) as refusal:
        open_socket(live_server, **options)
    assert refusal.value.response.status_code == status


def test_the_sdk_hears_the_start_before_it_has_written_the_end(live_server):
    texts, client = queue.Queue(), sonant_client.Client(live_server.url, api_key="open-sesame")
    texts.put(FIRST + " pay ")
    chunks = client.stream_speech(iter(texts.get, None))
    words = next(chunks).words
    texts.put(REST[5:])
    texts.put(None)
    assert written(words + [word for chunk in chunks for word in chunk.words]) == WORDS
    assert client.synthesize(["Y", "es."]).data == client.synthesize("Yes.").data
    with pytest.raises(sonant_client.AuthenticationError):
        list(sonant_client.Client(live_server.url).stream_speech(["Hi."]))
    with pytest.raises(sonant_client.InvalidRequest, match="Unknown voice"):
        list(client.stream_speech(["Hi."], voice="nobody"))
    with pytest.raises(ZeroDivisionError):
        list(client.stream_speech(str(1 / number) for number in (1, 0)))


@pytest.mark.parametrize("is_async", [False, True])
def test_a_text_whose_own_socket_closes_is_an_error_and_no_hang(live_server, is_async):
    def texts():
        yield "Y"
        raise ConnectionClosedOK(None, None)

    async def run():
        async with sonant_client.AsyncClient(live_server.url, **options) as client:
            return [chunk async for chunk in client.stream_speech(texts())]

    options = {"api_key": "open-sesame", "timeout": PATIENCE_SECONDS}
    with sonant_client.Client(live_server.url, **options) as client, pytest.raises(ConnectionClosedOK):
        asyncio.run(run()) if is_async else list(client.stream_speech(texts()))


def test_the_async_sdk_takes_either_kind_of_iterable_and_passes_on_its_failure(live_server):
    async def texts(fails=False):
        yield "Y"
        yield "es."
        if fails:
            raise ZeroDivisionError

    async def run():
        async with sonant_client.AsyncClient(live_server.url, api_key="open-sesame") as client:
            assert written(
                [word async for chunk in client.stream_speech(texts()) for word in chunk.words]
            ) == ["Yes"]
            assert (
                b"".join([data async for data in client.stream_audio(["Y", "es."], format="flac")])[:4]
                == b"fLaC"
            )
            with pytest.raises(ZeroDivisionError):
                [chunk async for chunk in client.stream_speech(texts(fails=True))]

    asyncio.run(run())


def test_home_assistant_lists_voices_and_is_answered_whole_and_streamed(live_server):
    port = wyoming_port(live_server)
    voice = SynthesizeVoice(name="alloy")

    async def talk(client, until, *events):
        for event in events:
            await client.write_event(event.event())
        heard = [await client.read_event()]
        while heard[-1].type != until:
            heard.append(await client.read_event())
        return heard

    async def run():
        async with asyncio.timeout(PATIENCE_SECONDS), AsyncTcpClient("127.0.0.1", port) as client:
            (program,) = Info.from_event((await talk(client, "info", Describe()))[0]).tts
            assert program.supports_synthesize_streaming
            assert {each.name: each.languages for each in program.voices}["alloy"] == ["en_GB"]

            start, *audio, _ = await talk(client, "audio-stop", Synthesize("Yes.", voice))
            assert (start.type, start.data["rate"], start.data["width"]) == ("audio-start", 24000, 2)
            whole = live_server.http.post(
                "/synthesize", json={"text": "Yes.", "voice": "fable", "format": "pcm"}
            )
            assert b"".join(event.payload for event in audio) == whole.content

            await talk(client, "audio-chunk", SynthesizeStart(voice), SynthesizeChunk(FIRST + " pay "))
            rest = await talk(client, "synthesize-stopped", Synthesize(FIRST, voice), SynthesizeStop())
            assert [event.type for event in rest if not event.payload] == ["audio-stop", "synthesize-stopped"]

    asyncio.run(run())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"type": "synthesize", "data": {"text": "Yes.", "voice": {"name": "nobody"}}}', "Unknown voice"),
        ('{"type": "synthesize", "data": {"text": null}}', "must be a string"),
        ('{"type": "synthesize", "data": 5}', None),
        ('{"type": "synthesize", "data_length": 9999999999}', None),
        pytest.param("[" * 5000, None, id="deep"),
    ],
)
def test_wyoming_hangs_up_after_a_fault_since_home_assistant_may_skip_the_error(live_server, line, cause):
    with open_wyoming(live_server) as connection:
        connection.write(f"{line}\n".encode())
        connection.flush()
        if cause:
            assert cause in read_event(connection).data["text"]
        assert connection.read() == b""


def test_sigterm_lets_sockets_finish_their_requests_and_waits_for_no_idle_one(start_server):
    server = start_server(wyoming=0, shutdown_seconds=600)
    with open_socket(server) as idle, open_socket(server) as busy, open_wyoming(server) as wyoming:
        send(busy, {"text": "Ye"})
        write_event(SynthesizeStart().event(), wyoming)
        wait_until(lambda: server.metric("sonant_open_requests") == 2)
        server.process.terminate()
        with pytest.raises(ConnectionClosed, match="1012"):
            idle.recv(PATIENCE_SECONDS)
        send(busy, {"text": "s.", "end": True})
        lines, last = answer(busy)
        assert (words_of(lines), last) == (["Yes"], {"done": True})
        write_event(SynthesizeStop().event(), wyoming)
        assert [event.type for event in iter(lambda: read_event(wyoming), None)][-1] == "synthesize-stopped"
        assert server.process.wait(PATIENCE_SECONDS) == -signal.SIGTERM
    assert "ERROR" not in server.log()


def test_ctrl_c_with_requests_unfinished_is_no_success_and_no_traceback(start_server):
    server = start_server(wyoming=0, shutdown_seconds=0)
    with open_socket(server) as socket, open_wyoming(server) as wyoming:
        send(socket, {"text": "Ye"})
        write_event(SynthesizeStart().event(), wyoming)
        wait_until(lambda: server.metric("sonant_open_requests") == 2)
        server.process.send_signal(signal.SIGINT)
        with pytest.raises(ConnectionClosed, match="1012"):
            socket.recv(PATIENCE_SECONDS)
        assert read_event(wyoming) is None
        assert server.process.wait(PATIENCE_SECONDS) == 130
    assert "Traceback" not in server.log()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_clients_that_never_read_lose_their_connections(start_server):
    server = start_server(stall_seconds=1)
    process, silence = psutil.Process(server.process.pid), {"text": "[pause:60s]" * 20, "format": "pcm"}
    with open_socket(server) as socket:
        send(socket, {})
        for _ in range(8):  # an empty text keeps a request open
            send(socket, {"text": ""})
            time.sleep(0.2)
        send(socket, {"end": True})
        assert answer(socket)[1] == {"done": True}
    with open_socket(server, max_queue=1) as socket, server.http.stream("POST", "/synthesize", json=silence):
        send(socket, silence | {"end": True})
        wait_until(lambda: all(each.status == "LISTEN" for each in process.net_connections()))
        socket.close_socket()


def test_clients_that_vanish_leave_no_request_open_and_no_fault_in_the_log(live_server):
    for messages in ([], [{}], [{}, {"text": "This goes on and on. " * 500}]):
        with open_socket(live_server) as socket:
            send(socket, *messages)
            if len(messages) > 1:
                socket.recv(PATIENCE_SECONDS)
            socket.close_socket()
    wait_until(lambda: not live_server.metric("sonant_open_requests"))
    assert "ERROR" not in live_server.log()
