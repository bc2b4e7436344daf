"""The Speak tab."""

import io
import json

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from .actions import LONG_SPEECH, PHONE, drop, open_tab, problem, speak, until

pytestmark = pytest.mark.usefixtures("browser_path")
# Notes each word that lights up, and each buffer that goes to the speaker.
OBSERVE = """() => {
  window.lit = [];
  window.played = [];
  const highlight = document.getElementById("highlight");
  const observer = new MutationObserver(() => lit.push(highlight.dataset.word));
  observer.observe(highlight, { attributeFilter: ["data-word"] });
  const { start } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function (when) {
    played.push([...this.buffer.getChannelData(0)]);
    start.call(this, when);
  };
}"""
TOP_OF = """(word) => {
  const text = document.getElementById("script-copy").firstChild;
  const range = new Range();
  range.setStart(text, text.data.indexOf(word));
  range.setEnd(text, text.data.indexOf(word) + 1);
  return range.getBoundingClientRect().top;
}"""


def test_by_keyboard_text_is_spoken_while_its_words_light_up(visit, server):
    page, text = visit(server), "Go 🎧 home. Pay $5 now."
    page.evaluate(OBSERVE)
    expect(page.get_by_label("Voice", exact=True)).to_have_value("default")
    for _ in range(3):  # the tabs, the link to the API, the text
        page.keyboard.press("Tab")
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.insert_text(text)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#say")).to_have_text("Stop")
    expect(page.locator("#say")).to_have_text("Speak")

    lit = page.evaluate("lit")  # a busy machine may pass over a short word
    assert len(lit) >= 3
    assert lit == [word for word in ("Go", "🎧", "home", "Pay", "$5", "now") if word in lit]
    pcm = server.http.post("/synthesize", json={"text": text, "format": "pcm"}).content
    played = np.concatenate(json.loads(page.evaluate("JSON.stringify(played)")))
    np.testing.assert_array_equal(played, np.frombuffer(pcm, "<i2") / 32768)


def test_a_blend_is_downloaded(visit, server, shared):
    page = visit(server)
    page.get_by_label("Text to speak").fill("Hi.")
    page.get_by_role("button", name="Blend in another").click()
    for row, name, weight in [(0, "af_bella", "75"), (1, "am_adam", "25")]:
        page.get_by_label("Voice", exact=True).nth(row).select_option(name)
        page.get_by_label("Weight").nth(row).fill(weight)
    page.get_by_label("Format").select_option("flac")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    asked = {"text": "Hi.", "voice": "af_bella(3)+am_adam(1)", "format": "flac", "stream": False}
    assert download.value.suggested_filename == "speech.flac"
    assert download.value.path().read_bytes() == server.http.post("/synthesize", json=asked).content


def test_a_refusal_and_a_cut_stream_are_shown(visit, server):
    page = visit(server)
    page.get_by_label("Text to speak").fill(" ")
    page.locator("#say").click()
    message = server.http.post("/synthesize", json={"text": " "}).json()["error"]["message"]
    expect(page.get_by_role("alert")).to_have_text(message)
    page.route("**/synthesize", lambda route: route.fulfill(body='{"audio": "AAAA'))
    page.locator("#say").click()
    expect(page.get_by_role("alert")).to_contain_text("broke off")


def test_escape_stops_speech_from_anywhere_and_the_keyboard_keeps_its_place(visit, server):
    page = visit(server)
    speak(page, LONG_SPEECH)
    page.get_by_role("heading", name="Say anything").click()
    page.keyboard.press("Escape")
    expect(page.locator("#say")).to_have_text("Speak")
    page.keyboard.press("Control+Enter")
    page.get_by_role("button", name="Pause").press("Escape")
    expect(page.locator("#say")).to_be_focused()


def test_a_new_speed_takes_over_where_the_speech_is(visit, server):
    page = visit(server)
    speak(page, "Hi 🎧. [pause:0.1s] Bye. [pause:60s] Go.")
    expect(page.locator("#highlight")).to_have_attribute("data-word", "Bye")
    with page.expect_request("**/synthesize") as again:
        page.get_by_label("Speed").fill("1.5")
    asked = again.value.post_data_json
    rest = asked["text"][asked["start"] :]
    assert (asked["speed"], "Bye" in rest, "Hi" in rest) == (1.5, True, False)


def test_speech_goes_on_after_the_server_hangs_up_on_a_long_pause(visit, server):
    page, held = visit(server), []
    page.evaluate(OBSERVE)
    first = server.http.post(
        "/synthesize", json={"text": "Hi!", "format": "pcm"}, headers={"Accept": "application/x-ndjson"}
    )
    page.route("**/synthesize", lambda route: held.append(route), times=1)
    with page.expect_request("**/synthesize"):
        speak(page, "Hi! Goodbye.")
    page.get_by_role("button", name="Pause").click()
    with page.expect_request("**/synthesize") as rest:
        held[0].fulfill(body=first.text + '{"audio": "AA')
        page.get_by_role("button", name="Resume").click()
    assert 0 < rest.value.post_data_json["start"] <= len("Hi! ")
    expect(page.locator("#say")).to_have_text("Speak")
    assert page.evaluate("lit.at(-1)") == "Goodbye"
    expect(problem(page)).to_be_empty()


def test_the_words_to_be_said_are_shown_and_a_reading_is_fixed(visit, server):
    other, page = visit(server), visit(server)
    page.get_by_label("Text to speak").fill("Nginx costs $4.")
    page.get_by_text("Check or fix the reading").click()
    expect(page.locator("#spoken")).to_contain_text("four dollars")
    page.get_by_label("Word as written").fill("Nginx")
    page.get_by_label("Say it as").fill("engine ex")
    expect(page.locator("#spoken")).to_contain_text("engine ex costs")
    expect(other.get_by_label("Say it as").first).to_have_value("engine ex")

    page.reload()
    expect(page.get_by_text("Check or fix the reading")).to_contain_text("1 fix")
    with page.expect_request("**/synthesize") as asked:
        speak(page, "Nginx.")
    assert asked.value.post_data_json["lexicon"] == {"Nginx": "engine ex"}


def test_a_file_dropped_on_speak_leaves_the_page_alone(visit, server, sounds):
    page = visit(server)
    drop(page, sounds.beep)
    expect(problem(page)).to_contain_text("Paste")


@pytest.mark.parametrize("change", ["another tab", "turning the phone"])
def test_the_lit_word_is_followed_after(visit, server, change):
    page, gap = visit(server), "\n" * 30
    page.set_viewport_size({"width": 700, "height": 340})
    link = f"[One](https://example.com/{'a/' * 500})"  # it takes many more lines when the phone is upright
    speak(page, f"{link}.{gap}[pause:1s] Two. [pause:1s]{gap}Three.{gap}[pause:60s]")
    lit = page.locator("#highlight")
    until(page, "highlight.dataset.word")
    if change == "another tab":
        open_tab(page, "Listen")
        until(page, "['Two', 'Three'].includes(highlight.dataset.word)")
        open_tab(page, "Speak")
    else:
        page.set_viewport_size(PHONE)
    expect(lit).to_have_attribute("data-word", "Three")
    page.locator("#script-frame").scroll_into_view_if_needed()
    expect(lit).to_be_in_viewport()

    # No word follows to move the light, so the new layout must.
    page.set_viewport_size({"width": 500, "height": 700})
    expect(lit).to_be_in_viewport()
    until(page, f"Math.abs(highlight.getBoundingClientRect().top - ({TOP_OF})('Three')) < 1")


@pytest.mark.parametrize(
    "text",
    [
        "🎧 See [the first page of it, which is long. Two pages follow it](https://example.com/a_b) now.",
        "Run this.\n\n```\none = 1\n\nTwo = 2\n```\n\nGo [there](https://example.com/a_b) now.",
        '<speak>One.<break time="100ms"/><sub alias="second">Two</sub> <sub alias="today">now</sub>.</speak>',
    ],
    ids=["link", "code", "ssml"],
)
def test_a_new_speed_says_the_rest_as_the_whole_text_would(visit, server, text):
    def words(body):
        reply = server.http.post("/synthesize", json=body, headers={"Accept": "application/x-ndjson"})
        return [word["word"] for line in reply.iter_lines() for word in json.loads(line)["words"]]

    page = visit(server)
    page.evaluate("""() => new MutationObserver((_, observer) => {
      if (!highlight.dataset.word.includes("Two")) return;
      observer.disconnect();
      document.getElementById("pause").click();
    }).observe(highlight, { attributeFilter: ["data-word"] })""")
    speak(page, text)
    expect(page.locator("#pause")).to_have_text("Resume")
    with page.expect_request("**/synthesize") as again:
        page.get_by_label("Speed").fill("1.5")
    whole, rest = words({"text": text}), words(again.value.post_data_json)
    assert "Two" in rest and len(rest) < len(whole)
    assert rest == whole[-len(rest) :]
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#say")).to_have_text("Speak")
    expect(page.locator("#highlight")).to_have_attribute("data-word", "now")


@pytest.mark.parametrize("leaving", ["reload", "back"])
def test_the_text_voices_and_speed_are_kept(visit, server, shared, leaving):
    page = visit(server)
    page.get_by_label("Text to speak").fill("Mine.")
    page.get_by_role("button", name="Blend in another").click()
    page.get_by_label("Voice", exact=True).last.select_option("am_adam")
    page.get_by_label("Weight").last.fill("20")
    page.get_by_label("Speed").fill("0.8")
    if leaving == "back":
        page.get_by_role("link", name="API").click()
        page.go_back()
    else:
        page.reload()
    expect(page.get_by_label("Voice", exact=True).first).to_contain_text("af_bella")
    with page.expect_request("**/synthesize") as asked:
        page.locator("#say").click()
    wanted = {"text": "Mine.", "voice": "default(50)+am_adam(20)", "speed": 0.8}
    assert asked.value.post_data_json.items() >= wanted.items()
    expect(page.locator("#speed-value")).to_have_text("0.80×")


def test_a_kept_voice_that_the_server_has_lost_gives_way_to_the_default(visit, server):
    page, voices = visit(server), server.http.get("/voices").json()
    voices["voices"].append({"name": "gone", "language": "en-us"})
    page.route("**/voices", lambda route: route.fulfill(json=voices), times=1)
    page.reload()
    page.get_by_label("Voice", exact=True).select_option("gone")
    page.reload()
    expect(page.get_by_label("Voice", exact=True)).to_have_value("default")


def test_a_bad_fix_is_marked_and_left_out_and_a_paused_reading_goes_on(visit, server):
    page = visit(server)
    speak(page, LONG_SPEECH)
    expect(page.locator("#highlight")).to_be_visible()
    page.get_by_role("button", name="Pause").click()
    page.get_by_text("Check or fix the reading").click()
    rows = page.locator("#lexicon > *")
    for row, (written, said) in enumerate([("Bye", "/"), ("SQL", "sequel"), ("?", "what")]):
        page.get_by_label("Word as written").nth(row).fill(written)
        page.get_by_label("Say it as").nth(row).fill(said)
    expect(rows.nth(0)).to_contain_text("no sound in it")
    expect(rows.nth(2)).to_contain_text("no word in it")
    expect(page.locator("#fixes")).to_have_text(" · 1 fix, 2 left out")
    expect(page.locator("#pause")).to_be_visible()
    expect(page.locator("#pause")).to_have_text("Resume")
    expect(problem(page)).to_be_empty()

    page.reload()
    with page.expect_response("**/synthesize") as answer:
        speak(page, "SQL. Bye.")
    assert (answer.value.status, answer.value.request.post_data_json["lexicon"]) == (200, {"SQL": "sequel"})
    page.get_by_text("Check or fix the reading").click()
    page.get_by_label("Say it as").first.fill("/bˈI/")
    expect(rows.first).not_to_contain_text("no sound in it")
    expect(page.locator("#fixes")).to_have_text(" · 2 fixes, 1 left out")


def test_a_fix_is_heard_alone_and_the_reading_waits(visit, server):
    page = visit(server)
    speak(page, LONG_SPEECH)
    page.get_by_text("Check or fix the reading").click()
    page.get_by_label("Word as written").fill("SQL")
    page.get_by_label("Say it as").fill("sequel")
    with page.expect_request(lambda request: '"text":"SQL"' in (request.post_data or "")) as asked:
        page.keyboard.press("Enter")
    assert asked.value.post_data_json["lexicon"] == {"SQL": "sequel"}
    until(page, "[...players].some(({ ended }) => ended)")
    sequel = soundfile.info(io.BytesIO(server.http.post("/synthesize", json={"text": "sequel"}).content))
    assert page.evaluate("[...players][0].duration") == pytest.approx(sequel.duration, abs=0.01)
    expect(page.locator("#pause")).to_be_visible()
    expect(page.locator("#pause")).to_have_text("Resume")


def test_a_double_click_starts_speech_and_does_not_stop_it(visit, server):
    page = visit(server)
    page.get_by_label("Text to speak").fill(LONG_SPEECH)
    page.locator("#say").dblclick()
    expect(page.locator("#highlight")).to_have_attribute("data-word", "Hi")


def test_of_two_fixes_for_one_word_the_unused_one_is_marked(visit, server):
    page = visit(server)
    page.get_by_label("Text to speak").fill("The ferry.")
    page.get_by_text("Check or fix the reading").click()
    for row, said in enumerate(["boat", "ship", "/"]):
        page.get_by_label("Word as written").nth(row).fill("ferry")
        page.get_by_label("Say it as").nth(row).fill(said)
    expect(page.locator("#spoken")).to_have_text("The ship.")
    expect(page.locator("#lexicon .fault")).to_contain_text(["same word", "no sound in it"])
    expect(page.locator("#fixes")).to_have_text(" · 1 fix, 2 left out")
    page.get_by_label("Say it as").nth(1).clear()
    expect(page.locator("#spoken")).to_have_text("The boat.")
    expect(page.locator("#lexicon .fault").first).to_be_empty()


def test_a_paused_reading_still_shows_its_place_after_a_new_speed(visit, server):
    page = visit(server)
    speak(page, LONG_SPEECH)
    expect(page.locator("#highlight")).to_be_visible()
    page.get_by_role("button", name="Pause").click()
    with page.expect_request("**/synthesize"):
        page.get_by_label("Speed").fill("1.5")
    expect(page.locator("#highlight")).to_be_visible()
    expect(page.locator("#highlight")).to_have_attribute("data-word", "Hi")
    expect(page.locator("#pause")).to_have_text("Resume")
