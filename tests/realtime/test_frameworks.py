"""Pipecat's and LiveKit's own Realtime plugins against the server, from an environment of their own.

Install `frameworks/requirements.txt` in a new environment, and set FRAMEWORKS_PYTHON to its Python.
"""

import json
import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import sonant
from chat_server import chat_server

pytestmark = pytest.mark.parakeet

FRAMEWORKS = ["pipecat", "livekit"]
SAID = {
    "question": "What is the weather in Paris?",
    "request": "Tell me a story.",
    "interruption": "Thank you.",
}
STORY = (
    "Once there was a small brown dog who lived beside the river with an old woman and her seven cats. "
    "Every morning he ran to the market and waited by the door until the baker gave him some bread."
)
REPLIES = ["Hello there.", [("get_weather", {"city": "Paris"})], "It is sunny.", STORY, "You are welcome."]


def words(text):
    return re.findall(r"\w+", text.lower())


@pytest.fixture(scope="module")
def calls(serving, tmp_path_factory):
    """A call takes as long as its speech, so the two are made at once."""
    python = os.environ.get("FRAMEWORKS_PYTHON") or pytest.skip(
        "needs FRAMEWORKS_PYTHON, a Python that has tests/realtime/frameworks/requirements.txt"
    )
    synthesizer = sonant.Synthesizer()
    speech = {name: synthesizer.synthesize(text, sample_rate=16_000).samples for name, text in SAID.items()}
    calls = {}
    with ExitStack() as stack:
        for framework in FRAMEWORKS:
            folder, chat = tmp_path_factory.mktemp(framework), stack.enter_context(chat_server())
            for name, samples in speech.items():
                (samples * 32767).astype("<i2").tofile(folder / f"{name}.pcm")
            chat.replies += REPLIES
            server = stack.enter_context(serving(llm=chat.url, llm_model="test"))
            script = Path(__file__).with_name("frameworks") / f"with_{framework}.py"
            # With none of our variables, they find no key, proxy or service of the user's.
            process = subprocess.Popen(
                [python, script, server.url.rpartition(":")[2], folder],
                env={"HOME": str(folder)},
                stdout=stack.enter_context((folder / "log").open("w")),
                stderr=subprocess.STDOUT,
            )
            stack.callback(process.kill)
            calls[framework] = SimpleNamespace(folder=folder, requests=chat.requests, process=process)
        for call in calls.values():
            call.process.wait(300)
    return calls


@pytest.fixture(params=FRAMEWORKS)
def call(request, calls):
    call = calls[request.param]
    assert call.process.returncode == 0, (call.folder / "log").read_text()[-6000:]
    call.report = json.loads((call.folder / "report.json").read_text())
    assert not call.report["errors"]
    return call


@pytest.fixture(scope="module")
def played():
    """`played(call, 0)` gives the words of the first reply that came out of the speaker."""
    transcriber = sonant.Transcriber()

    def played(call, number):
        samples = np.fromfile(call.folder / f"reply-{number}.pcm", "<i2").astype(np.float32) / 32768
        return words(transcriber.transcribe((samples, 24_000)).text)

    return played


def test_spoken_turns_get_spoken_answers(call, played):
    assert [words(text) for text in call.report["heard"]] == [words(text) for text in SAID.values()]
    messages = call.requests[-1]["messages"]
    asked = [message["content"] for message in messages if message["role"] == "user"]
    assert asked == ["(The conversation begins.)", *call.report["heard"]]  # the agent greets first
    assert messages[0] == {"role": "system", "content": "You are a voice assistant. Be brief."}
    assert [played(call, 0), played(call, 3)] == [words(REPLIES[0]), words(REPLIES[-1])]


def test_a_tool_is_called_and_its_result_is_answered(call, played):
    (tool,) = call.requests[1]["tools"]
    assert tool["function"]["parameters"]["required"] == ["city"]
    assert call.report["cities"] == ["Paris"]
    asked, answered = call.requests[2]["messages"][-2:]
    assert answered["tool_call_id"] == asked["tool_calls"][0]["id"] and "sunny" in answered["content"]
    assert played(call, 1) == words("It is sunny.")


def test_an_interruption_leaves_in_the_history_only_what_was_played(call, played):
    kept, heard = words(call.requests[-1]["messages"][-2]["content"]), played(call, 2)
    assert 3 <= len(kept) < len(words(STORY)) - 5
    assert kept == words(STORY)[: len(kept)]
    assert len(kept) == pytest.approx(len(heard), abs=2)


def test_their_transcribers_get_the_words(call):
    assert [words(text) for text in call.report["transcribed"]] == [
        words(SAID["question"]),
        words(SAID["request"]),
    ]
