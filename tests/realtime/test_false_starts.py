"""Turns that start with what seemed a word, and end with none. A script stands in for the detector."""

import asyncio
import threading
from types import SimpleNamespace

import pytest

from sonant.http.realtime.events import Outbox
from sonant.http.realtime.options import Options
from sonant.http.realtime.session import Session
from sonant.jobs import Job, Step
from sonant.serving.service import Service
from sonant.settings import Settings
from sonant.transcription import TranscriptWord, TurnEnd, TurnStart, TurnWords

START = [TurnStart(0)]
WORDS = [TurnEnd(1), TurnWords([TranscriptWord("Why?", 0, 1)], is_last=True)]
NO_WORDS = [TurnEnd(1), TurnWords([], is_last=True)]


@pytest.mark.parametrize(("moment", "answers"), [("writing", 2), ("playing", 2), ("played", 1)])
def test_a_false_start_gets_an_answer_only_if_it_cut_one_short(chat, moment, answers):
    chat.replies.append([threading.Event()] if moment == "writing" else "Because it rains.")

    async def check():
        service, sent, script = Service(Settings(llm=chat.url)), asyncio.Queue(), []
        detector = SimpleNamespace(feed=lambda _: Job((), (Step((event,)) for event in script)))
        service.transcriber = SimpleNamespace(turns=lambda *_: detector)
        outbox = Outbox(SimpleNamespace(send=sent.put))
        sending = asyncio.create_task(outbox.send_all())

        async def hear(events):
            script[:] = events
            await session.hear(bytes(2))

        with service.admit(asyncio.Event().wait) as turns:
            session = Session(service, turns, outbox, Options())
            await hear(START + WORDS)
            while not chat.requests:
                await asyncio.sleep(0.01)
            while moment != "writing" and (event := await sent.get())["type"] != "response.done":
                pass
            await hear(START)
            if moment != "writing":
                played = {"audio_end_ms": 500 if moment == "playing" else 9000}
                item = {"item_id": event["response"]["output"][0]["id"]}
                await session.handle({"type": "conversation.item.truncate"} | item | played)
            for events in NO_WORDS, START + NO_WORDS:
                await hear(events)
                await session.finish()
        sending.cancel()

    asyncio.run(check())
    assert [request["messages"][1]["content"] for request in chat.requests] == ["Why?"] * answers
