"""The WebSocket `/listen`, by hand and through both SDK clients."""

import asyncio
import json

import numpy as np
import pytest
import soundfile
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import sonant_client
from sonant_client import AsyncClient, Client

END = '{"end": true}'


def opened(server, **options):
    return connect(server.url.replace("http", "ws") + "/listen", proxy=None, **options)


def opening(alarm):
    return json.dumps({"sample_rate": alarm.rate, "labels": [alarm.label]})


def answers(socket):
    received = []
    with pytest.raises(ConnectionClosed):
        while True:
            received.append(json.loads(socket.recv()))
    return received


@pytest.mark.parametrize("size", [641, 1 << 20])
def test_a_sound_is_reported_before_the_audio_ends_and_its_event_is_that_of_a_file(server, alarm, size):
    with opened(server) as socket:
        socket.send(opening(alarm))
        for start in range(0, len(alarm.pcm), size):
            socket.send(alarm.pcm[start : start + size])
        started = json.loads(socket.recv())
        socket.send(END)
        assert answers(socket) == [{"type": "event", "id": 1, **alarm.event}, {"done": True}]
        assert socket.close_code == 1000
    assert started.keys() == {"type", "id", "label", "start", "score"}
    assert (started["type"], started["id"], started["label"]) == ("started", 1, alarm.label)


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([b"\0\0"], "first message must be text"),
        (["{"], "not valid JSON"),
        (["{}"], "'sample_rate' is missing"),
        (['{"sample_rate": 5}'], "outside the limits"),
        (['{"sample_rate": 8000, "url": "http://127.0.0.1/"}'], "'url' is not known"),
        (['{"sample_rate": 8000, "labels": [" "]}'], "is empty"),
        ([json.dumps({"sample_rate": 8000, "labels": ["a"] * 2049})], "limit of 2,048"),
        (['{"sample_rate": 8000, "threshold": 1}'], "threshold must be"),
        (['{"sample_rate": 8000, "events": false}'], "Leave events on"),
        (['{"sample_rate": 8000}', '{"labels": []}'], "send audio as binary"),
    ],
)
def test_a_wrong_message_is_explained(server, messages, cause):
    with opened(server) as socket:
        for message in messages:
            socket.send(message)
        (answer,) = answers(socket)
    assert (answer["error"]["type"], cause in answer["error"]["message"]) == ("invalid_request_error", True)


def test_one_guarded_server_with_one_worker_to_its_end(start_server, alarm):
    server = start_server(api_key="k" * 20, workers=1, queue_size=0, stall_seconds=3, shutdown_seconds=60)
    key = {"Authorization": "Bearer " + "k" * 20}
    for options, status in [({}, 401), ({"additional_headers": key, "origin": "http://other.example"}, 403)]:
        with pytest.raises(InvalidStatus, match=str(status)), opened(server, **options):
            pass

    def sounding(socket):
        socket.send(opening(alarm))
        socket.send(alarm.pcm[: 2 * 6 * alarm.rate])
        assert json.loads(socket.recv())["type"] == "started"

    with opened(server, additional_headers=key) as silent:
        sounding(silent)
        with Client(server.url, api_key="k" * 20) as client:  # it needs the only worker
            assert client.detect(alarm.wav, [alarm.label]).events
        event, last = answers(silent)
    assert (event["type"], last["error"]["message"]) == ("event", "No message came for 3 s.")

    with opened(server, additional_headers=key) as idle, opened(server, additional_headers=key) as socket:
        sounding(socket)
        server.process.terminate()
        (event, last), (only,) = answers(socket), answers(idle)
    assert (event["type"], socket.close_code) == ("event", 1012)
    assert all("server is stopping" in each["error"]["message"] for each in (last, only))
    server.process.wait(30)
    assert "Traceback" not in server.log()


def test_both_clients_take_arrays_and_bytes(server, alarm):
    async def listened():
        async def blocks():
            for block in np.array_split(np.outer(alarm.samples / 2**15, [1, 1]), 50):
                yield block

        async with AsyncClient(server.url) as client:
            return [report async for report in client.listen((blocks(), alarm.rate), [alarm.label])]

    with Client(server.url) as client:
        runs = [
            list(client.listen((audio, alarm.rate), alarm.label)) for audio in (alarm.samples, [alarm.pcm])
        ]
        with pytest.raises(sonant_client.InvalidRequest, match="int16 or of floats"):
            list(client.listen(([np.arange(9)], 8000)))
    for started, ended in [*runs, asyncio.run(listened())]:
        assert isinstance(started, sonant_client.SoundStarted)
        assert ended == sonant_client.SoundEnded(id=started.id, **alarm.event)


@pytest.mark.parakeet
def test_the_words_are_those_of_the_file(server, talk):
    with Client(server.url) as client:
        segments = list(client.listen(soundfile.read(talk.path, dtype="int16"), words=True, events=False))
        assert segments == client.transcribe(talk.path).segments
    assert [segment.text for segment in segments] == talk.sentences
