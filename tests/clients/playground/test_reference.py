"""The API reference at /docs."""

import re

import pytest
from playwright.sync_api import expect

from .actions import enter_key, until

pytestmark = pytest.mark.usefixtures("browser_path")


def execute(page, path):
    page.locator(f"[data-path='{path}']").click()
    page.get_by_role("button", name="Execute").click()
    return page.locator(".live-responses-table")


def test_the_api_reference_works_offline_and_without_the_key(visit, locked_server):
    page = visit(locked_server, "/docs")
    expect(page.get_by_role("button", name="Authorize")).to_be_visible()
    expect(execute(page, "/health")).to_contain_text('"status": "ok"')


@pytest.mark.parametrize("tab", ["the same", "a new one"])
def test_the_playgrounds_key_is_used(visit, locked_server, tab):
    page = visit(locked_server)
    enter_key(page, "open-sesame")
    expect(page.get_by_label("Voice", exact=True)).to_have_value("default")
    if tab == "the same":
        page.get_by_role("link", name="API").click()
    else:
        page = visit(locked_server, "/docs")
    expect(page.locator(".btn.authorize.locked")).to_be_visible()
    expect(execute(page, "/voices")).to_contain_text('"default": "default"')


def test_its_own_key_is_kept_until_logout(visit, locked_server):
    page = visit(locked_server, "/docs")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill("open-sesame")
    page.keyboard.press("Enter")
    page.reload()
    expect(execute(page, "/voices")).to_contain_text('"default": "default"')
    page.locator(".btn.authorize").click()
    page.get_by_text("Logout").click()
    page.goto(locked_server.url)
    expect(page.get_by_label("API key", exact=True)).to_be_visible()


@pytest.mark.parametrize(
    ("path", "name"), [("/synthesize", "speech.wav"), ("/v1/audio/speech", "speech.mp3")]
)
def test_speech_is_played_and_saved(visit, server, path, name):
    page = visit(server, "/docs")
    with page.expect_request(f"**{path}") as asked:
        answer = execute(page, path)
    answer.locator("audio").evaluate("(audio) => void audio.play()")
    until(page, "document.querySelector('audio').ended")
    with page.expect_download() as download:
        answer.get_by_role("link", name="Save").click()
    assert download.value.suggested_filename == name
    assert (
        download.value.path().read_bytes() == server.http.post(path, json=asked.value.post_data_json).content
    )


@pytest.mark.parametrize("path", ["/embed", "/classify", "/detect", "/search"])
def test_an_upload_needs_only_its_file(visit, locked_server, sounds, path):
    page = visit(locked_server)
    enter_key(page, "open-sesame")
    page.get_by_role("link", name="API").click()
    page.locator(f"[data-path='{path}']").click()
    page.locator("[data-property-name=file] input").set_input_files(sounds.beep)
    with page.expect_response(f"**{path}") as answer:
        page.get_by_role("button", name="Execute").click()
    assert answer.value.ok, answer.value.text()


def test_logout_holds_although_another_tab_has_the_key(visit, locked_server):
    playground = visit(locked_server)
    enter_key(playground, "open-sesame")
    expect(playground.get_by_label("Voice", exact=True)).to_have_value("default")
    page = visit(locked_server, "/docs")
    page.locator(".btn.authorize.locked").click()
    page.get_by_text("Logout").click()
    until(playground, "!JSON.stringify(sessionStorage).includes('open-sesame')")
    page.reload()
    expect(execute(page, "/voices")).to_contain_text("401")


def test_behind_a_proxy_the_key_stays_with_its_prefix(visit, locked_server):
    def proxy(route):
        route.fulfill(response=route.fetch(url=re.sub("/(ours|theirs)/", "/", route.request.url)))

    neighbour = visit(locked_server, "/health")
    neighbour.context.route(re.compile("/(ours|theirs)/"), proxy)
    page = visit(locked_server, "/ours/")
    enter_key(page, "open-sesame")
    expect(page.get_by_label("Voice", exact=True)).to_have_value("default")
    # The page's last listener speaks after any other, so the first message shows whether the key was given.
    page.evaluate("""() => {
      window.last = new BroadcastChannel("sonant-key");
      last.onmessage = ({ data }) => data.wanted && last.postMessage("no answer");
    }""")
    answer = neighbour.evaluate("""() => new Promise((resolve) => {
      const channel = new BroadcastChannel("sonant-key");
      channel.onmessage = ({ data }) => resolve(data);
      channel.postMessage({ wanted: true });
    })""")
    assert answer == "no answer"

    page.get_by_role("link", name="API").click()
    expect(page.locator(".btn.authorize.locked")).to_be_visible()
    with page.expect_request("**/theirs/voices") as asked:
        page.goto(f"{locked_server.url}/theirs/")
    assert "authorization" not in asked.value.headers
    page.context.unroute_all(behavior="ignoreErrors")
