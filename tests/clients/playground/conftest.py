"""Chromium, and pages of real servers in it."""

import pytest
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
# `sounding()` counts what is playing, and `listening()` the microphones that are open.
# `decodedSeconds` has the length of each sound that the page has decoded into memory.
WATCH_DEVICES = """{
  const [contexts, tracks] = [[], []];
  window.players = new Set();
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
  window.decodedSeconds = [];
  const { decodeAudioData } = BaseAudioContext.prototype;
  OfflineAudioContext.prototype.decodeAudioData = async function (bytes) {
    const sound = await decodeAudioData.call(this, bytes);
    decodedSeconds.push(sound.duration);
    return sound;
  };
}"""
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser_path(program):
    """Modules ask for it by a mark, so that a missing browser skips them before any server starts."""
    return program("chromium")


@pytest.fixture(scope="module")
def microphone_file(sounds):
    """What the microphone hears, again and again. A module may have its own."""
    return sounds.beep


@pytest.fixture(scope="module")
def browser(browser_path, microphone_file):
    microphone = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone_file}",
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
