"""The playground in Chromium, against real servers."""

import json
import re

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 120_000
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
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
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser(program, sounds):
    microphone = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={sounds.beep}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=OFFLINE + microphone)


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if a script breaks or anything is loaded from elsewhere."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)

        def visit(server, path="/"):
            page = context.new_page()
            ours = (server.url, "blob:", "data:")
            page.on("pageerror", faults.append)
            page.on("dialog", faults.append)
            page.on(
                "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
            )
            page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
            page.goto(server.url + path)
            return page

        yield visit
    assert not faults


def enter_key(page, key):
    page.get_by_label("API key", exact=True).fill(key)
    page.keyboard.press("Enter")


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


def test_a_dropped_sound_gets_a_spectrogram_and_scores_along_it(visit, server, sounds):
    page = visit(server, "/#/listen")
    page.set_viewport_size({"width": 340, "height": 700})
    labels = ["a beep", "<b>static noise</b>"]
    page.get_by_label("Labels").fill(", ".join(labels) + ",\n")
    page.route("**/both.wav", lambda route: route.fulfill(path=sounds.both))
    page.evaluate(
        """async (name) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([await (await fetch("both.wav")).blob()], name));
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        sounds.noise.name,
    )
    expect(page.locator("#sound-name")).to_have_text(f"{sounds.noise.name} · 0:20")
    for label, heard in zip(labels, ([True, False], [False, True]), strict=True):
        cells = page.locator("#lanes li", has_text=label).locator(".lane span")
        assert cells.evaluate_all("cells => cells.map(cell => cell.style.opacity > 0.5)") == heard
    assert page.evaluate("document.documentElement.scrollWidth") == 340

    column = page.evaluate(
        "[...document.getElementById('spectrogram').getContext('2d').getImageData(10, 0, 1, 200).data]"
    )
    brightest = np.reshape(column, (200, 4)).sum(axis=1).argmax()
    low, beep, high = 2595 * np.log10(1 + np.array([50, 2000, 14_000]) / 700)
    assert brightest == pytest.approx(200 * (high - beep) / (high - low), abs=3)


def test_a_recording_is_labelled(visit, server, sounds):
    page = visit(server)
    page.get_by_role("tab", name="Speak").press("ArrowRight")
    page.get_by_label("Labels").fill(", ".join(reversed(sounds.labels)))
    page.get_by_role("button", name="Record").click()
    page.wait_for_timeout(2000)
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#verdict")).to_have_text("a beep")
    expect(page.get_by_role("img", name="Spectrogram")).to_be_visible()


def test_the_key_is_asked_for_and_a_hit_is_found_and_played(visit, locked_server, sounds):
    page = visit(locked_server, "/#/search")
    enter_key(page, "wrong")
    expect(page.get_by_text("The server refused that key.")).to_be_visible()
    enter_key(page, " open-sesame ")
    page.get_by_label("Describe a sound").fill("static noise")
    page.keyboard.press("Enter")
    best = page.locator("#hits li").first
    expect(best).to_contain_text(sounds.noise.name)

    with page.expect_response(re.compile("search/audio")) as excerpt:
        best.get_by_role("button").click()
    expect(best.get_by_role("button")).to_have_attribute("aria-pressed", "true")
    expect(best.get_by_role("button")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#search .problem")).to_be_empty()
    assert int(excerpt.value.headers["content-length"]) == 44 + 2 * soundfile.info(sounds.noise).frames

    page.reload()
    page.locator("#example-file").set_input_files(sounds.beep)
    expect(best).to_contain_text("beep.wav")


def test_without_an_index_search_says_how_to_get_one(visit, server):
    page = visit(server, "/#/search")
    expect(page.get_by_text("sonant serve --index INDEX")).to_be_visible()
    expect(page.get_by_label("Describe a sound")).to_be_hidden()


def test_the_api_reference_works_offline_and_without_the_key(visit, locked_server):
    page = visit(locked_server, "/docs")
    expect(page.get_by_role("button", name="Authorize")).to_be_visible()
    page.locator("[data-path='/health']").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"status": "ok"')


def test_only_the_playgrounds_own_files_are_served(server):
    assert server.http.get("/playground/js/main.js").status_code == 200
    assert server.http.get("/playground/%2e%2e/__init__.py").status_code == 404
