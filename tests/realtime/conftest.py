"""A server with a stand-in chat model, and conversations with it through the `openai` package's client."""

import base64
import json
from contextlib import ExitStack

import numpy as np
import openai
import pytest
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter

from chat_server import chat_server

# The client does not check what it gets, so its own types are asked to.
SERVER_EVENTS = TypeAdapter(RealtimeServerEvent)


class Conversation:
    def __init__(self, connection):
        self.connection = connection
        self.events = []
        self.session = self.until("session.created")["session"]

    def send(self, kind, **fields):
        self.connection.send_raw(json.dumps({"type": kind, **fields}))

    def until(self, kind):
        """Read up to the next event of that kind. An error that is not awaited fails the test."""
        while True:
            event = json.loads(self.connection.recv_bytes())
            SERVER_EVENTS.validate_python(event)
            self.events.append(event)
            if event["type"].endswith(kind):
                return event
            assert event["type"] != "error", event

    def of(self, kind):
        return [event for event in self.events if event["type"].endswith(kind)]

    def update(self, **session):
        self.send("session.update", session=session)
        return self.until("session.updated")["session"]

    def write(self, text, role="user", **fields):
        item = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
        self.send("conversation.item.create", item=item, **fields)
        return self.until("conversation.item.done")["item"]["id"]

    def respond(self, **response):
        self.send("response.create", response=response)
        return self.until("response.done")["response"]

    def append(self, data, size=4800):
        data = data if isinstance(data, bytes) else (np.asarray(data) * 32767).astype("<i2").tobytes()
        for start in range(0, len(data), size):
            self.connection.input_audio_buffer.append(audio=base64.b64encode(data[start:][:size]).decode())

    @property
    def audio(self):
        return b"".join(base64.b64decode(event["delta"]) for event in self.of("output_audio.delta"))


@pytest.fixture(scope="session")
def _chat():
    with chat_server() as running:
        yield running


@pytest.fixture
def chat(_chat):
    for kept in _chat.replies, _chat.requests, _chat.keys, _chat.hung_up:
        kept.clear()
    return _chat


@pytest.fixture(scope="session")
def agent(serving, _chat):
    with serving(llm=_chat.url, llm_model="small", llm_key="for-the-model", api_key="open-sesame") as running:
        yield running


@pytest.fixture
def converse(agent, chat):
    """`converse()` opens a conversation with the agent, and `converse(server)` with another server."""
    with ExitStack() as stack:

        def open_one(server=agent, **query):
            client = stack.enter_context(openai.OpenAI(base_url=f"{server.url}/v1", api_key="open-sesame"))
            manager = client.realtime.connect(model="gpt-realtime", extra_query=query)
            return Conversation(stack.enter_context(manager))

        yield open_one
