"""The app against a real server. Its speaker and microphone are files, behind real PortAudio and ALSA."""

import os
import plistlib
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu

from sonant_menubar.app import App
from sonant_menubar.preferences import Preferences

MENUBAR = [sys.executable, "-m", "sonant_menubar"]
ALSA = """pcm.default {{
  type asym
  playback.pcm {{ type file; slave.pcm.type null; file "{speaker}" }}
  capture.pcm {{ type file; slave.pcm.type null; file "/dev/null"; infile "{microphone}" }}
}}"""
ALSA_RATE = 44_100


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        QApplication.processEvents()
        time.sleep(0.01)
    return result


def choose(app, text, choice=None):
    """Chooses an item of the icon's menu, or a choice in one of its submenus."""
    menu = next((menu for menu in app.tray.menu.findChildren(QMenu) if menu.title() == text), app.tray.menu)
    (item,) = [item for item in menu.actions() if item.text() == (choice or text)]
    assert item.isEnabled()
    item.trigger()


def settle(app):
    """Waits until the app has nothing to stop, and gives the message that it shows."""
    until(app.window.stop_button.isHidden)
    return "" if app.window.message.isHidden() else app.window.message.text()


def pick_file(page, path):
    dialog = page.findChild(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()


def spoken(server, **request):
    return (
        np.frombuffer(server.http.post("/synthesize", json={"format": "pcm", **request}).content, "<i2")
        / 32768
    )


def played(devices, expected):
    speaker = devices / "speaker"
    until(lambda: speaker.exists() and speaker.stat().st_size >= 4 * len(expected))
    return np.fromfile(speaker, np.float32)


@pytest.fixture(scope="module")
def qt():
    return QApplication.instance() or QApplication(["test", "-platform", "offscreen"])


@pytest.fixture
def devices(tmp_path_factory, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("needs ALSA, to put files in place of the speaker and the microphone")
    folder = tmp_path_factory.mktemp("devices")
    (folder / "microphone").touch()
    (folder / "alsa.conf").write_text(
        ALSA.format(speaker=folder / "speaker", microphone=folder / "microphone")
    )
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(folder / "alsa.conf"))
    return folder


@pytest.fixture
def launch(qt, tmp_path):
    """An exception in a slot never reaches the test, so those are collected."""
    escaped = []
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "excepthook", lambda kind, error, traceback: escaped.append(error))

        def launch(url=None, **preferences):
            if url:
                Preferences(url=url, **{"start_server": False, **preferences}).save(tmp_path / "menubar.json")
            app = App(tmp_path)
            stack.callback(app.close)
            return app

        yield launch
    assert not escaped


def test_the_clipboard_is_spoken_as_chosen_and_the_choice_is_remembered(launch, server, devices, shared):
    app = launch(server.url)
    until(lambda: f"Ready on {server.http.get('/health').json()['backend']}" in app.window.status.text())
    choose(app, "Voice", "bf_emma")
    choose(app, "Speed", "1.5×")
    QApplication.clipboard().setText("Good morning.")
    choose(app, "Speak Clipboard")
    assert settle(app) == ""
    expected = spoken(server, text="Good morning.", voice="bf_emma", speed=1.5)
    np.testing.assert_array_equal(played(devices, expected), expected)

    page = launch().window.speak_page
    assert (page.voice.currentData(), page.speed.value()) == ("bf_emma", 30)


def test_speech_starts_with_the_first_chunk_and_stop_ends_it(launch, server, devices):
    app = launch(server.url)
    app.window.speak_page.text.setPlainText("Go on. " * 5000)
    app.window.speak_page.speak_button.click()
    assert played(devices, range(1000)).size
    choose(app, "Stop")
    assert settle(app) == ""
    until(lambda: server.metric("sonant_open_requests") == 0)


def test_speech_is_saved(launch, server, tmp_path):
    app = launch(server.url)
    app.window.speak_page.text.setPlainText("Hi.")
    app.window.speak_page.save_button.click()
    pick_file(app.window.speak_page, tmp_path / "hi.wav")
    assert settle(app) == "Saved hi.wav"
    np.testing.assert_array_equal(soundfile.read(tmp_path / "hi.wav")[0], spoken(server, text="Hi."))


def test_the_microphone_and_a_file_are_identified(launch, server, devices, sounds):
    app = launch(server.url, labels=sounds.labels)
    page = app.window.listen_page
    np.zeros(6 * ALSA_RATE, np.float32).tofile(devices / "microphone")
    choose(app, "What Is This Sound?")
    assert "only silence" in settle(app)

    np.tile(soundfile.read(sounds.beep, dtype="float32")[0], 3).tofile(devices / "microphone")
    choose(app, "What Is This Sound?")
    assert (settle(app), page.headline.text()) == ("", "A beep")

    choose(app, "What Is in This File?…")
    pick_file(page, sounds.noise)
    assert (settle(app), page.headline.text()) == ("", "Static noise")
    assert sounds.noise.name in page.source.text()


def test_what_is_missing_gets_a_plain_message(launch, devices, unused_url):
    app = launch(unused_url)
    until(lambda: app.window.status.text() == f"No server at {unused_url.removeprefix('http://')}")
    QApplication.clipboard().clear()
    choose(app, "Speak Clipboard")
    assert "holds no text" in settle(app)
    QApplication.clipboard().setText("Hello.")
    choose(app, "Speak Clipboard")
    assert settle(app).startswith("No Sonant server answers")
    assert app.window.isVisible()

    (devices / "none.conf").write_text("pcm.default.type absent")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALSA_CONFIG_PATH", str(devices / "none.conf"))
        choose(app, "Speak Clipboard")
        assert settle(app).startswith("No speaker")
        choose(app, "What Is This Sound?")
        assert settle(app).startswith("No microphone")


def test_a_server_that_never_answers_does_not_freeze_the_app(launch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        app = launch(f"127.0.0.1:{silent.getsockname()[1]}")
        app.actions.save_speech("Hello.", tmp_path / "hello.mp3")
        until(lambda: list(tmp_path.glob(".*.part")))
        QTimer.singleShot(0, app.window.stop_button.click)
        assert settle(app) == ""
        until(lambda: [path.name for path in tmp_path.iterdir()] == ["menubar.json"])


def test_a_key_is_asked_for_and_kept_private(launch, locked_server, unused_url, tmp_path):
    app = launch(locked_server.url)
    until(lambda: "API key" in app.window.status.text())
    app.window.settings_page.api_key.setText("open-sesame")
    app.window.settings_page.apply_button.click()
    until(lambda: "Ready" in app.window.status.text())
    assert "open-sesame" in (tmp_path / "menubar.json").read_text()
    assert stat.S_IMODE((tmp_path / "menubar.json").stat().st_mode) == 0o600
    assert launch().server.api_key == "open-sesame"
    with closing(App(tmp_path, url=unused_url)) as elsewhere:
        assert elsewhere.server.api_key == ""


def test_settings_of_version_1_open_and_damaged_ones_are_kept(tmp_path):
    preferences, complaint = Preferences.load(
        Path(shutil.copy(Path(__file__).parent / "samples/menubar-1.json", tmp_path))
    )
    assert (preferences.voice, preferences.speed, preferences.labels[0], complaint) == (
        "bf_emma",
        1.25,
        "a kettle",
        "",
    )
    (tmp_path / "menubar.json").write_text("{half")
    preferences, complaint = Preferences.load(tmp_path / "menubar.json")
    assert preferences.voice is None
    assert "menubar.unreadable.json" in complaint
    assert (tmp_path / "menubar.unreadable.json").read_text() == "{half"


@pytest.fixture
def display(program, monkeypatch):
    with subprocess.Popen(
        [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True
    ) as xvfb:
        monkeypatch.setenv("DISPLAY", f":{xvfb.stdout.readline().strip()}")
        monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
        yield
        xvfb.terminate()


def test_the_installed_app_starts_its_own_server_and_speaks_what_is_typed(
    qt, server, devices, display, program, unused_url, tmp_path, monkeypatch
):
    def xdotool(*arguments):
        return subprocess.run([program("xdotool"), *arguments], capture_output=True, text=True).stdout.strip()

    def answers():
        try:
            return httpx.get(f"{unused_url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    home = {"HOME": str(tmp_path / "a home")}
    subprocess.run([*MENUBAR, "--install", "--login"], env=os.environ | home, check=True)
    bundle = tmp_path / "a home/Applications/Sonant.app"
    info = plistlib.loads((bundle / "Contents/Info.plist").read_bytes())
    assert info["LSUIElement"] is True and "listens" in info["NSMicrophoneUsageDescription"]
    assert b"\x89PNG" in (bundle / "Contents/Resources" / info["CFBundleIconFile"]).read_bytes()
    (agent,) = (tmp_path / "a home/Library/LaunchAgents").iterdir()
    assert plistlib.loads(agent.read_bytes())["ProgramArguments"][-1] == str(bundle)

    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    with subprocess.Popen(
        [bundle / "Contents/MacOS" / info["CFBundleExecutable"], "--url", unused_url]
    ) as launcher:
        window = until(lambda: xdotool("search", "--onlyvisible", "--name", "^Sonant$"))
        try:
            until(answers)
            xdotool("windowfocus", "--sync", window, "type", "Hi.")
            xdotool("key", "ctrl+Return")
            expected = spoken(server, text="Hi.")
            np.testing.assert_array_equal(played(devices, expected), expected)
            second = subprocess.run(
                [*MENUBAR, "--url", unused_url], capture_output=True, text=True, timeout=60
            )
            assert "already running" in second.stderr
        finally:
            os.kill(int(xdotool("getwindowpid", window)), signal.SIGTERM)
    assert launcher.returncode == 0
    until(lambda: not answers())
