"""The playground in Chromium, against real servers."""

import json
import re
import shutil

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 120_000
PHONE = {"width": 340, "height": 560}
LONG_SPEECH = "Hi. [pause:60s] Bye."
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
# `sounding()` counts what is playing, and `listening()` the microphones that are open.
WATCH_DEVICES = """{
  const [contexts, players, tracks] = [[], new Set(), []];
  window.AudioContext = class extends AudioContext {
    constructor(options) { contexts.push(super(options)); }
  };
  const { play } = HTMLMediaElement.prototype;
  HTMLMediaElement.prototype.play = function () { players.add(this); return play.call(this); };
  const { getUserMedia } = MediaDevices.prototype;
  MediaDevices.prototype.getUserMedia = async function (wanted) {
    const stream = await getUserMedia.call(this, wanted);
    tracks.push(...stream.getTracks());
    await window.permission;
    return stream;
  };
  window.sounding = () => contexts.filter(({ state }) => state === "running").length
    + [...players].filter(({ paused }) => !paused).length;
  window.listening = () => tracks.filter(({ readyState }) => readyState === "live").length;
}"""
expect.set_options(timeout=PATIENCE_MS)

# As a mark, it comes before the fixtures that start a server.
pytestmark = pytest.mark.usefixtures("browser_path")


@pytest.fixture(scope="session")
def browser_path(program):
    return program("chromium")


@pytest.fixture(scope="module")
def browser(browser_path, sounds):
    microphone = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={sounds.beep}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browser_path, args=OFFLINE + microphone)


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if a script breaks or anything is loaded from elsewhere."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(WATCH_DEVICES)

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


def until(page, expression):
    page.wait_for_function(f"() => {expression}", polling=50)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def speak(page, text):
    page.get_by_label("Text to speak").fill(text)
    page.locator("#say").click()


def listen_to(page, *paths):
    page.get_by_label("Labels").fill("a beep, static noise")
    page.locator("#sound-file").set_input_files(paths)


def search_for(page, words):
    page.get_by_label("Describe a sound").fill(words)
    page.keyboard.press("Enter")


def drop(page, *paths):
    """As the desktop does it, so that a folder is a folder."""
    browser = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 100, "y": 200, "data": dragged})


def problem(page):
    return page.locator("section:visible .problem")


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
    assert (asked["speed"], "Bye" in asked["text"], "Hi" in asked["text"]) == (1.5, True, False)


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
    assert rest.value.post_data_json["text"] == " Goodbye."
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


def test_what_is_being_fetched_or_built_is_shown_while_a_request_waits(visit, server):
    page, health = visit(server), server.http.get("/health").json()
    expect(page.locator("#server")).to_contain_text(health["backend"])
    page.route("**/health", lambda route: route.fulfill(json=health))
    page.route("**/synthesize", lambda route: None)
    speak(page, "Hi.")
    for step, fraction, shown in [
        ("downloading", 0.42, "Downloading the speech model: 42%"),
        ("building", None, "Building the speech model"),
    ]:
        health["preparing"] = [{"model": "kokoro", "step": step, "fraction": fraction}]
        expect(page.locator("#preparing")).to_contain_text(shown)
    voices = server.http.get("/voices").json()
    voices["voices"].append({"name": "af_new", "language": "en-us"})
    page.route("**/voices", lambda route: route.fulfill(json=voices))
    health["preparing"] = []
    expect(page.locator("#preparing")).to_be_hidden()
    expect(page.get_by_label("Voice", exact=True)).to_contain_text("af_new")
    expect(page.get_by_label("Voice", exact=True)).to_have_value("default")
    page.unroute_all(behavior="ignoreErrors")


@pytest.mark.parametrize("tab", ["listen", "search"])
def test_a_dropped_folder_is_called_one(visit, locked_server, sounds, tab):
    page = visit(locked_server, f"/#/{tab}")
    enter_key(page, "open-sesame")
    drop(page, sounds.folder)
    expect(problem(page)).to_contain_text(f"{sounds.folder.name} is a folder")


def test_a_file_dropped_on_speak_leaves_the_page_alone(visit, server, sounds):
    page = visit(server)
    drop(page, sounds.beep)
    expect(problem(page)).to_contain_text("Paste")


def test_a_failed_upload_is_blamed_on_the_file_the_connection_or_the_server(visit, server, sounds, tmp_path):
    page, path = visit(server, "/#/listen"), shutil.copy(sounds.beep, tmp_path)
    listen_to(page, path)
    expect(page.locator("#verdict")).to_have_text("a beep")
    page.route("**/detect", lambda route: route.abort())
    page.get_by_role("button", name="Update").click()
    expect(problem(page)).to_contain_text("The connection broke")
    page.route("**/health", lambda route: route.abort())
    page.get_by_role("button", name="Update").click()
    expect(problem(page)).to_contain_text("The server does not answer")

    page.unroute_all()
    (tmp_path / "beep.wav").unlink()
    page.get_by_role("button", name="Update").click()
    expect(problem(page)).to_contain_text("beep.wav can no longer be read")


def test_one_sound_plays_at_a_time(visit, locked_server, sounds):
    page = visit(locked_server)
    enter_key(page, "open-sesame")
    speak(page, LONG_SPEECH)
    until(page, "sounding() === 1")

    open_tab(page, "Listen")
    listen_to(page, sounds.both)
    page.locator("#spectrogram").click(position={"x": 5, "y": 5})
    expect(page.locator("#pause")).to_have_text("Resume")
    until(page, "sounding() === 1")

    open_tab(page, "Search")
    search_for(page, "a beep")
    page.locator("#hits .play").first.click()
    until(page, "document.getElementById('sound').paused")
    assert not page.evaluate("document.getElementById('sound').ended")

    open_tab(page, "Speak")
    page.get_by_role("button", name="Resume").click()
    assert page.locator("#hits .play").first.get_attribute("aria-pressed") == "false"

    other = visit(locked_server)
    enter_key(other, "open-sesame")
    speak(other, LONG_SPEECH)
    expect(page.locator("#pause")).to_have_text("Resume")


@pytest.mark.parametrize("leaving", ["the panel", "the page", "for a file", "before it is allowed"])
def test_the_microphone_closes_when_the_user_moves_on(visit, server, sounds, leaving):
    page = visit(server, "/#/listen")
    if leaving == "before it is allowed":
        page.evaluate("() => { window.permission = new Promise((resolve) => (window.allow = resolve)); }")
    page.get_by_role("button", name="Record").click()
    until(page, "listening() === 1")
    if leaving == "the page":
        page.evaluate("""() => {
          Object.defineProperty(document, "hidden", { value: true });
          document.dispatchEvent(new Event("visibilitychange"));
        }""")
    elif leaving == "for a file":
        listen_to(page, sounds.beep)
    else:
        open_tab(page, "Speak")
    page.evaluate("window.allow?.()")
    until(page, "listening() === 0")
    expect(page.locator("#record")).to_have_text("Record")


def test_each_of_several_dropped_files_can_be_heard(visit, server, sounds):
    page = visit(server, "/#/listen")
    page.get_by_label("Labels").fill("a beep")
    drop(page, sounds.beep, sounds.noise)
    expect(page.locator("#verdict")).to_have_text("a beep")
    page.get_by_label("2 files").select_option(label=sounds.noise.name)
    expect(page.locator("#sound-name")).to_contain_text(sounds.noise.name)
    expect(page.locator("#verdict")).to_have_text("No label fits")


def test_on_a_phone_problems_are_in_view_and_long_names_wrap(visit, locked_server, sounds, tmp_path):
    page, name = visit(locked_server), "ZOOM0001_" * 20
    page.set_viewport_size(PHONE)
    enter_key(page, "open-sesame")
    (tmp_path / f"{name}.mp3").write_text("not a sound")
    long_named = shutil.copy(sounds.beep, tmp_path / f"{name}.wav")

    page.get_by_label("Text to speak").fill(" ")
    page.keyboard.press("Control+Enter")
    expect(problem(page)).not_to_be_empty()
    expect(problem(page)).to_be_in_viewport(ratio=1)

    open_tab(page, "Listen")
    listen_to(page, tmp_path / f"{name}.mp3", long_named)
    expect(problem(page)).not_to_be_empty()
    expect(problem(page)).to_be_in_viewport(ratio=1)
    page.get_by_label("2 files").select_option(index=1)
    expect(page.locator("#sound-name")).to_contain_text(name)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    open_tab(page, "Search")
    page.locator("#example-file").set_input_files(long_named)
    expect(page.locator("#search-status")).to_contain_text(name)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.route("**/search/audio?*", lambda route: route.fulfill(status=502))
    page.set_viewport_size(PHONE | {"height": 150})
    page.locator("#hits .play").last.click()
    expect(problem(page)).to_contain_text("502")
    expect(problem(page)).to_be_in_viewport(ratio=1)


def test_hits_with_one_name_are_told_apart_and_show_their_length_and_copies(visit, locked_server):
    page = visit(locked_server, "/#/search")
    enter_key(page, "open-sesame")
    search_for(page, "a thud")
    thuds = page.locator("#hits > li", has_text="thud.wav")
    expect(thuds).to_have_count(2)
    expect(thuds.filter(has_text="monday")).to_contain_text("0:00.0–0:00.4 in monday/takes")
    thuds.get_by_text("1 copy").click()
    twin = thuds.filter(has_text="1 copy").inner_text()
    assert "tuesday/takes" in twin and "wednesday/takes" in twin


def test_search_is_narrowed_by_folder_and_length_and_takes_several_examples(visit, locked_server, sounds):
    page = visit(locked_server, "/#/search")
    hits = page.locator("#hits > li")
    enter_key(page, "open-sesame")
    page.get_by_label("In the folder").fill(" monday/ ")
    search_for(page, "a beep")
    expect(hits).to_have_text([re.compile("thud.wav")])
    page.get_by_label("Shortest file").fill("0.5")
    page.keyboard.press("Enter")
    expect(page.locator("#search-status")).to_contain_text("No sound passes the filters")

    page.get_by_label("In the folder").clear()
    drop(page, sounds.beep, sounds.noise)
    expect(page.locator("#search-status")).to_have_text(f"Closest to beep.wav and {sounds.noise.name}")
    expect(hits).to_have_count(2)
    # Halfway between two unit vectors is as close to one as to the other.
    assert len(set(hits.locator(".figure").all_text_contents())) == 1

    page.get_by_label("Shortest file").clear()
    page.get_by_label("Longest file").fill("1")
    page.keyboard.press("Enter")
    expect(hits).to_have_text([re.compile("thud.wav")] * 2)
    expect(page.locator("#search-status")).to_contain_text("beep.wav and")


def test_a_dropped_sound_gets_a_spectrogram_and_events_along_it(visit, server, sounds, tmp_path):
    samples, rate = soundfile.read(sounds.both)
    soundfile.write(tmp_path / "opposed.wav", np.stack([samples, -samples], axis=1), rate)
    page = visit(server, "/#/listen")
    page.set_viewport_size({"width": 340, "height": 700})
    page.get_by_label("Labels").fill("a dog barking, a beep,\n")
    page.route("**/both.wav", lambda route: route.fulfill(path=tmp_path / "opposed.wav"))
    page.evaluate(
        """async (name) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([await (await fetch("both.wav")).blob()], name));
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        sounds.noise.name,
    )
    expect(page.locator("#sound-name")).to_have_text(f"{sounds.noise.name} · 0:20")
    expect(page.locator("#lanes .label")).to_have_text(["a beep"])
    first, last = (
        page.locator(".lane button").first.bounding_box(),
        page.locator(".lane button").last.bounding_box(),
    )
    picture = page.locator("#spectrogram").bounding_box()
    heard = (np.array([first["x"], last["x"] + last["width"]]) - picture["x"]) / picture["width"]
    assert heard == pytest.approx([0, 0.5], abs=0.1)
    assert page.evaluate("document.documentElement.scrollWidth") == 340

    column = page.evaluate(
        "[...document.getElementById('spectrogram').getContext('2d').getImageData(10, 0, 1, 200).data]"
    )
    brightest = np.reshape(column, (200, 4)).sum(axis=1).argmax()
    low, beep, high = 2595 * np.log10(1 + np.array([50, 2000, 14_000]) / 700)
    assert brightest == pytest.approx(200 * (high - beep) / (high - low), abs=3)


def test_with_no_labels_sounds_are_named_and_with_wrong_ones_none_is(visit, server, sounds):
    page = visit(server, "/#/listen")
    page.locator("#sound-file").set_input_files(sounds.beep)
    expect(page.locator("#lanes")).to_contain_text(re.compile("beep|alarm|tone"))
    page.get_by_label("Labels").fill("a dog barking")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_have_text("No label fits")
    expect(page.locator("#lanes li")).to_have_count(0)
    expect(problem(page)).to_be_empty()


def test_every_sound_has_a_lane_by_first_appearance_and_an_event_plays_alone(visit, server, sounds):
    page, labels = visit(server, "/#/listen"), [*"qwertyuiopa", "<b>bold</b>"]
    events = [
        {"label": label, "start": start, "end": start + 0.5, "score": 0.5 + start / 40}
        for start, label in enumerate([*labels, "w", "q"])
    ]
    page.route(
        "**/detect", lambda route: route.fulfill(json={"duration": 20, "events": events, "lost_seconds": 0.6})
    )
    listen_to(page, sounds.both)
    expect(page.locator("#lanes .label")).to_have_text(labels)
    expect(page.locator("#remarks")).to_contain_text("damaged: 0:00.6")
    page.get_by_role("button", name="Play w, 0:12.0–0:12.5").press("Enter")
    until(page, "sound.paused && sound.played.length")
    start, end = page.evaluate("[sound.played.start(0), sound.played.end(0)]")
    assert start == pytest.approx(12) and 12.5 <= end < 19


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


def test_a_key_that_was_not_given_is_asked_for_again(visit, locked_server):
    page = visit(locked_server)
    page.get_by_role("button", name="Cancel").click()
    expect(problem(page)).to_contain_text("asks for it at your next request")
    speak(page, "Hi.")
    enter_key(page, "open-sesame")
    expect(page.get_by_label("Voice", exact=True)).to_have_value("default")


def test_without_an_index_search_says_how_to_get_one(visit, server):
    page = visit(server, "/#/search")
    expect(page.get_by_text("sonant serve --index INDEX")).to_be_visible()
    expect(page.get_by_label("Describe a sound")).to_be_hidden()


def test_another_site_may_link_to_the_playground_but_not_probe_the_server(browser, server, answering):
    tags = f"<audio src='{server.url}/voices' preload></audio><a href='{server.url}/'>Sonant</a>"
    refusals = 'sonant_requests_total{route="-",status="403"}'
    before = server.metric(refusals)
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(answering({"/": tags}))
        until(page, "document.querySelector('audio').error")
        page.get_by_role("link").click()
        expect(page.get_by_label("Voice", exact=True)).to_have_value("default")
    assert server.metric(refusals) > before


def test_the_api_reference_works_offline_and_without_the_key(visit, locked_server):
    page = visit(locked_server, "/docs")
    expect(page.get_by_role("button", name="Authorize")).to_be_visible()
    page.locator("[data-path='/health']").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"status": "ok"')
