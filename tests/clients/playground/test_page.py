"""What the tabs share: the key, the server's state, the speaker and the layout."""

import shutil
import signal

import pytest
from playwright.sync_api import expect

from .actions import (
    LONG_SPEECH,
    PHONE,
    drop,
    enter_key,
    listen_to,
    open_tab,
    problem,
    search_for,
    speak,
    until,
)

pytestmark = pytest.mark.usefixtures("browser_path")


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


def test_a_key_that_was_not_given_is_asked_for_again(visit, locked_server):
    page = visit(locked_server)
    page.get_by_role("button", name="Cancel").click()
    expect(problem(page)).to_contain_text("asks for it at your next request")
    speak(page, "Hi.")
    enter_key(page, "open-sesame")
    expect(page.get_by_label("Voice", exact=True)).to_have_value("default")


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


def test_the_footer_shows_a_server_that_hangs_recovers_and_dies(visit, start_server):
    server = start_server()
    page = visit(server)
    footer = page.locator("#server")
    expect(footer).to_have_class("ready")
    for sent, state in [(signal.SIGSTOP, "absent"), (signal.SIGCONT, "ready"), (signal.SIGKILL, "absent")]:
        server.process.send_signal(sent)
        expect(footer).to_have_class(state)
