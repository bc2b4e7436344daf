"""A walk through the playground in Firefox and in WebKitGTK, which has Safari's engine. Run it by name.

Playwright drives only its own builds of these, so this speaks WebDriver to the system's.
"""

import subprocess
import time

import httpx
import pytest

PATIENCE_SECONDS = 120
ENTER = "\ue007"
FIREFOX = {
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    # The servers have no names, and Firefox's own background requests then go nowhere.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}
DRIVERS = {"geckodriver": {"moz:firefoxOptions": {"prefs": FIREFOX}}, "WebKitWebDriver": {}}


class Page:
    def __init__(self, session):
        self.session = session

    def send(self, command, **body):
        answer = self.session.post(command, json=body)
        assert answer.is_success, answer.text
        return answer.json()["value"]

    def find(self, selector):
        (element,) = self.send("element", using="css selector", value=selector).values()
        return f"element/{element}"

    def click(self, selector):
        self.send(f"{self.find(selector)}/click")

    def type(self, selector, text):
        self.send(f"{self.find(selector)}/value", text=text)

    def fill(self, selector, text):
        self.send(f"{self.find(selector)}/clear")
        self.type(selector, text)

    def until(self, expression):
        """`$` finds an element. A problem on the page fails the test."""
        script = f"""const $ = (selector) => document.querySelector(selector);
          return [Boolean({expression}), $("section .problem:not(:empty)")?.textContent];"""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            done, problem = self.send("execute/sync", script=script, args=[])
            assert not problem
            if done:
                return
            assert time.monotonic() < deadline, expression
            time.sleep(0.05)


@pytest.fixture
def speaker(program, tmp_path_factory, monkeypatch):
    """A silent one. With none at all, Firefox plays nothing."""
    home = tmp_path_factory.mktemp("pulse")
    modules = [
        "-L",
        "module-null-sink",
        "-L",
        f"module-native-protocol-unix auth-anonymous=1 socket={home}/socket",
    ]
    with subprocess.Popen(
        [program("pulseaudio"), "-n", "--exit-idle-time=-1", *modules], env={"HOME": home}
    ) as pulse:
        monkeypatch.setenv("PULSE_SERVER", f"unix:{home}/socket")
        yield
        pulse.terminate()


@pytest.fixture(params=DRIVERS)
def page(request, program, display, speaker, unused_url):
    wanted = {"capabilities": {"alwaysMatch": DRIVERS[request.param]}}
    driver = [program(request.param), f"--port={httpx.URL(unused_url).port}"]
    with (
        subprocess.Popen(driver) as process,
        httpx.Client(transport=httpx.HTTPTransport(retries=8), timeout=PATIENCE_SECONDS) as http,
    ):
        try:
            session = http.post(f"{unused_url}/session", json=wanted).json()["value"]
            assert "sessionId" in session, session
            http.base_url = address = f"{unused_url}/session/{session['sessionId']}"
            yield Page(http)
            http.delete(address)
        finally:
            process.terminate()


def test_speaking_listening_and_searching(page, locked_server, sounds):
    page.send("url", url=locked_server.url)
    page.until("$('#key-dialog').open")
    page.type("#key", "open-sesame" + ENTER)
    page.until("$('#voices select')?.value === 'default'")
    page.fill("#text", "Good morning.")
    page.click("#say")
    page.until("$('#highlight').dataset.word === 'morning' && $('#say').textContent === 'Speak'")

    page.click("#listen-tab")
    page.fill("#labels", ", ".join(sounds.labels))
    page.type("#sound-file", str(sounds.beep))
    page.until("$('#verdict').textContent === 'a beep' && $('#spectrogram').ariaBusy === 'false'")
    page.click("#spectrogram")
    page.until("$('#sound').ended")

    page.click("#search-tab")
    page.type("#query", "a beep" + ENTER)
    page.until("$('#hits li')?.textContent.includes('beep.wav')")
    page.click("#hits .play")
    page.until("$('#hits .play').ariaPressed === 'false'")


@pytest.mark.parametrize("page", ["geckodriver"], indirect=True)
def test_recording(page, server):
    page.send("url", url=f"{server.url}/#/listen")
    page.fill("#labels", "a beep")
    page.click("#record")
    page.until("$('#live .label')?.textContent === 'a beep'")
    time.sleep(2)
    page.click("#record")
    page.until("$('#sound-name').textContent.startsWith('Recording') && $('#sound').duration > 1")
