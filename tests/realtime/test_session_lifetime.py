"""What a session holds on to, seen from within the server's process."""

import asyncio
import gc
import weakref
from types import SimpleNamespace

import pytest

from sonant.http.realtime.events import Outbox
from sonant.http.realtime.options import Options
from sonant.http.realtime.session import Session
from sonant.jobs import Job, Step
from sonant.serving.scheduler import ClientLeft
from sonant.serving.service import Service
from sonant.settings import Settings


def test_a_connection_keeps_no_job_that_has_ended():
    """A microphone makes fifty a second, for hours."""

    async def check():
        with Service(Settings()).admit(asyncio.Event().wait) as turns:
            ended = []
            for _ in range(20):
                steps = await turns.start(Job((), (Step() for _ in range(2))))
                assert len(await turns.collect(steps)) == 2
                ended.append(weakref.ref(steps))
            gc.collect()
            assert not any(each() for each in ended[:10])

    asyncio.run(check())


def test_no_response_starts_for_a_client_that_left_while_it_was_heard(chat):
    async def check():
        service = Service(Settings(llm=chat.url))
        with service.admit(asyncio.Event().wait) as turns:
            session = Session(service, turns, Outbox(SimpleNamespace()), Options(output_modalities=["text"]))
            session.abandon()
            with pytest.raises(ClientLeft):
                await session.handle({"type": "response.create"})
            await session.finish()

    asyncio.run(check())
    assert not chat.requests
