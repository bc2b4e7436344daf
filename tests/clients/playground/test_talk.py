"""The Talk tab, and Record's live words, with a microphone that says one sentence."""

import json
import re

import pytest
from playwright.sync_api import expect

import sonant
from chat_server import chat_server

from .actions import PHONE, enter_key, open_tab, problem, until

pytestmark = [pytest.mark.usefixtures("browser_path"), pytest.mark.parakeet]

KEY = 'a (key), "100%"/=;'  # a subprotocol can hold few of these signs
STORY = (
    "Once there was a small brown dog who lived beside the river with an old woman and her seven cats. "
    "Every morning he ran to the market and waited by the door until the baker gave him some bread."
)
# `say(bytes)` adds a sound to what the microphone hears.
# `secondsPlayed()` sums the speech that has reached the speaker.
WATCH_SPEECH = """() => {
  const { createMediaStreamSource } = AudioContext.prototype;
  const { start, stop } = AudioBufferSourceNode.prototype;
  const played = [];
  AudioContext.prototype.createMediaStreamSource = function (stream) {
    const air = createMediaStreamSource.call(this, stream).connect(this.createGain());
    window.cancelsEcho = stream.getTracks()[0].getSettings().echoCancellation;
    window.say = async (bytes) => {
      const buffer = await this.decodeAudioData(Uint8Array.from(bytes).buffer);
      const voice = new AudioBufferSourceNode(this, { buffer });
      voice.connect(air);
      start.call(voice);
    };
    return air;
  };
  AudioBufferSourceNode.prototype.start = function (when) {
    played.push(Object.assign(this, { from: when, to: when + this.buffer.duration }));
    start.call(this, when);
  };
  AudioBufferSourceNode.prototype.stop = function () {
    this.to = Math.min(this.to, this.context.currentTime);
    stop.call(this);
  };
  window.secondsPlayed = () => played
    .reduce((sum, { from, to, context }) => sum + Math.max(0, Math.min(to, context.currentTime) - from), 0);
}"""


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    folder, synthesizer = tmp_path_factory.mktemp("speech"), sonant.Synthesizer()
    synthesizer.synthesize("[pause:1s] Tell me a story. [pause:1s]").save(folder / "request.wav")
    synthesizer.synthesize("Thank you.").save(folder / "interruption.wav")
    return folder


@pytest.fixture(scope="module")
def microphone_file(speech):
    return f"{speech / 'request.wav'}%noloop"


@pytest.fixture(scope="module")
def chat():
    with chat_server() as server:
        yield server


@pytest.fixture(scope="module")
def talking_server(serving, chat):
    with serving(llm=chat.url, llm_model="test", api_key=KEY) as server:
        yield server


def test_a_reply_is_played_and_an_interruption_keeps_only_what_was_heard(visit, talking_server, chat, speech):
    chat.replies[:] = [STORY, (500, "<b>Out of memory</b>")]
    page, sent = visit(talking_server, "/#/talk"), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda data: sent.append(json.loads(data))))
    page.set_viewport_size(PHONE)
    enter_key(page, KEY)
    page.evaluate(WATCH_SPEECH)
    page.get_by_label("Instructions").fill("Be kind.")
    voice = page.get_by_label("Its voice").select_option(index=0)[0]
    page.get_by_role("button", name="Start").click()
    lines = page.locator("#dialogue p")
    expect(lines).to_contain_text(["Tell me a story", "Once there was"])
    expect(page.locator("#talk-status")).to_have_text("Speaking")
    assert "baker" not in lines.last.inner_text()
    assert page.evaluate("cancelsEcho")

    page.get_by_label("Instructions").fill("Be brief.")
    page.keyboard.press("Tab")
    until(page, "secondsPlayed() > 1")
    page.evaluate("(bytes) => say(bytes)", list((speech / "interruption.wav").read_bytes()))
    expect(problem(page)).to_contain_text("<b>Out of memory</b>")
    expect(page.locator("#talk-status")).to_have_text("Listening")

    seconds = page.evaluate("secondsPlayed()")
    (truncation,) = (event for event in sent if event["type"] == "conversation.item.truncate")
    assert truncation["audio_end_ms"] == pytest.approx(1000 * seconds, abs=60)
    first, second = (request["messages"] for request in chat.requests[-2:])
    assert [first[0]["content"], second[0]["content"]] == ["Be kind.", "Be brief."]
    assert [message["content"] for message in second[1:]] == lines.all_inner_texts()
    kept = second[2]["content"]
    due = [word for word in sonant.Synthesizer().synthesize(STORY, voice=voice).words if word.end < seconds]
    assert STORY.startswith(kept) and len(kept.split()) == pytest.approx(len(due), abs=2)
    assert sent[0]["session"]["audio"]["output"]["voice"] == voice
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    open_tab(page, "Speak")
    until(page, "listening() === 0 && sounding() === 0")
    open_tab(page, "Talk")
    expect(page.locator("#converse")).to_have_text("Start")
    page.reload()
    expect(page.get_by_label("Its voice")).to_have_value(voice)
    expect(page.get_by_label("Instructions")).to_have_value("Be brief.")


def test_words_are_shown_while_recording_and_transcribed_afterwards(visit, talking_server):
    page = visit(talking_server, "/#/listen")
    enter_key(page, KEY)
    page.get_by_label("write down the words").check()
    page.get_by_role("button", name="Record").click()
    expect(page.locator("#live q")).to_have_text([re.compile("Tell me a story")])
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#transcript")).to_contain_text("Tell me a story")
    expect(page.locator("#transcript")).to_be_visible()
    page.reload()
    expect(page.get_by_label("write down the words")).to_be_checked()
