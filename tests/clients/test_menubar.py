"""The app against a real server. Its speaker and microphone are files, behind real PortAudio and ALSA."""

import os
import plistlib
import shutil
import signal
import socket
import stat
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import numpy as np
import pytest
import soundfile
import soxr

pytest.importorskip(
    "PySide6.QtWidgets", reason="needs Qt, and the system libraries in docs/menubar.md", exc_type=ImportError
)

from PySide6.QtCore import QLibraryInfo, QPluginLoader, Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QLineEdit, QMenu

from sonant_client import AsyncClient
from sonant_client.results import TranscriptSegment
from sonant_menubar.actions import MAX_DICTATION_SECONDS
from sonant_menubar.app import App
from sonant_menubar.bundle import write_bundle
from sonant_menubar.devices import _list_devices_again
from sonant_menubar.preferences import Preferences
from sonant_menubar.problem import Problem

MENUBAR = [sys.executable, "-m", "sonant_menubar"]
ALSA = """pcm.default {{
  type asym
  playback.pcm {{ type file; slave.pcm.type null; file "{speaker}" }}
  capture.pcm {{ type file; slave.pcm.type null; file "/dev/null"; infile "{microphone}" }}
}}"""
ALSA_RATE = 44_100
# What macOS's tools leave behind, as far as the app depends on it. The signature is a digest of every file.
APPLE_TOOLS = {
    "osacompile": """mkdir -p "$2/Contents/MacOS" "$2/Contents/Resources"
cp /bin/sh "$2/Contents/MacOS/applet"
echo '<plist><dict><key>CFBundleExecutable</key><string>applet</string>
<key>CFBundleIconName</key><string>applet</string></dict></plist>' > "$2/Contents/Info.plist"
""",
    "xattr": "",
    "codesign": """for bundle; do :; done
cd "$bundle"
digest=$(find Contents -type f -exec cksum {} + | sort)
if [ "$1" = --verify ]; then [ "$digest" = "$(cat signature)" ]; else echo "$digest" > signature; fi
""",
}

# As marks, these come before the fixtures that start a server.
needs_sound = pytest.mark.usefixtures("portaudio")
needs_desktop = pytest.mark.usefixtures("desktop_programs")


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


def write_script(path, script):
    path.write_text(f"#!/bin/sh\nset -e\n{script}")
    path.chmod(0o755)


@pytest.fixture(scope="module")
def qt():
    return QApplication.instance() or QApplication(["test", "-platform", "offscreen"])


@pytest.fixture(scope="session")
def portaudio():
    if sys.platform != "linux":
        pytest.skip("needs ALSA, to put files in place of the speaker and the microphone")
    try:
        import sounddevice
    except OSError:
        pytest.skip("needs the PortAudio library")
    return sounddevice


@pytest.fixture(scope="session")
def desktop_programs(program):
    program("Xvfb")
    program("xdotool")
    plugins = QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)
    if not QPluginLoader(f"{plugins}/platforms/libqxcb.so").load():
        pytest.skip("needs Qt's X11 libraries, which docs/menubar.md lists")


@pytest.fixture
def apple_tools(tmp_path_factory, monkeypatch):
    """A Mac's own, and stand-ins elsewhere. Gives a folder that comes first on the PATH."""
    folder = tmp_path_factory.mktemp("tools")
    if sys.platform != "darwin":
        for name, script in APPLE_TOOLS.items():
            write_script(folder / name, script)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return folder


@pytest.fixture
def devices(portaudio, tmp_path_factory, monkeypatch):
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


@needs_sound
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


@needs_sound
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


@needs_sound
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


@needs_sound
@pytest.mark.parakeet
def test_dictation_reaches_the_clipboard_and_a_file_is_transcribed(launch, server, devices, talk):
    app = launch(server.url)
    page = app.window.transcribe_page
    samples, rate = soundfile.read(talk.path, dtype="float32")
    pause = round((talk.words[4].end + 1) * rate)
    soxr.resample(np.pad(samples[:pause], (0, 5 * rate)), rate, ALSA_RATE).tofile(devices / "microphone")

    def finish_in_the_pause(share):
        """A file is read at once, so the recording is held here until the user has chosen."""
        if share * MAX_DICTATION_SECONDS * rate > pause and not paused.is_set():
            paused.set()
            chosen.wait()

    paused, chosen = threading.Event(), threading.Event()
    app.actions.recorded.connect(finish_in_the_pause, Qt.ConnectionType.DirectConnection)
    choose(app, "Dictate to Clipboard")
    until(paused.is_set)
    try:
        choose(app, "Finish Dictation")
    finally:
        chosen.set()
    assert settle(app) == "The words are on the clipboard"
    assert (QApplication.clipboard().text(), app.window.isVisible()) == (talk.sentences[0], False)

    choose(app, "Transcribe a File…")
    pick_file(page, talk.path)
    assert settle(app) == "Transcribed talk.wav"
    assert (page.text.toPlainText().split(), page.isVisible()) == (talk.text.split(), True)
    assert QApplication.clipboard().text() == talk.sentences[0]

    soundfile.write(devices / "silence.wav", np.zeros(rate), rate)
    app.actions.transcribe_file(devices / "silence.wav")
    assert settle(app) == "No speech was heard."
    page.copy_button.click()
    assert QApplication.clipboard().text().split() == talk.text.split()


@pytest.mark.parametrize(
    ("kinds", "message"),
    [
        (["unclear", "sound"], "The speech was too unclear to transcribe."),
        (["unclear", "unsupported_language"], "The model does not know this language."),
        (["sound"], "No speech was heard."),
    ],
)
def test_a_transcript_without_words_says_why(launch, unused_url, monkeypatch, kinds, message):
    async def notes(client, audio):
        for kind in kinds:
            yield TranscriptSegment(text="[a note]", start=0, end=1, kind=kind)

    monkeypatch.setattr(AsyncClient, "stream_segments", notes)
    app = launch(unused_url)
    app.actions.transcribe_file(Path("talk.wav"))
    assert settle(app) == message


def test_dictation_does_not_begin_without_a_server(launch, unused_url):
    app = launch(unused_url)
    choose(app, "Dictate to Clipboard")
    assert settle(app).startswith("No Sonant server answers")
    assert app.window.transcribe_page.dictate_button.text() == "Dictate"


def test_a_dictation_is_kept_if_the_server_goes_away(launch, unused_url):
    app, samples = launch(unused_url), np.linspace(-1, 1, 8000, dtype=np.float32)
    app.actions._dictation_recorded.emit((samples, 8000))
    kept, rate = soundfile.read(settle(app).partition("is kept in ")[2].partition(", to transcribe")[0])
    assert rate == 8000
    np.testing.assert_allclose(kept, samples, atol=1e-4)


def test_no_label_is_shown_when_none_fits(launch, server, sounds):
    app = launch(server.url, labels=["a dog barking", "sea waves"])
    app.actions.identify_file(sounds.beep)
    assert settle(app) == ""
    shown = [label.text() for label in app.window.listen_page.findChildren(QLabel) if label.isVisible()]
    assert "No label fits" in shown and not {"a dog barking", "sea waves"} & set(shown)


@needs_sound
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


def test_sounddevices_private_terminate_and_initialize_list_the_devices_again(portaudio, devices):
    """If this fails, `_list_devices_again` needs mending before the cap on sounddevice can rise."""

    def listed():
        _list_devices_again(portaudio)
        return [device["name"] for device in portaudio.query_devices()]

    assert "headphones" not in listed()
    with (devices / "alsa.conf").open("a") as configuration:
        configuration.write("\npcm.headphones.type null")
    assert "headphones" in listed()


def test_what_the_server_is_fetching_or_building_is_shown(launch, server, answering):
    health, voices = server.http.get("/health").json(), {"default": "default", "voices": []}
    app = launch(answering({"/health": health, "/voices": voices}))
    until(lambda: "Ready" in app.window.status.text())
    app.actions.activity_changed.emit("Speaking…")
    health["preparing"] = [
        {"model": "clap_text", "step": "waiting", "fraction": None},
        {"model": "kokoro", "step": "downloading", "fraction": 0.42},
    ]
    until(lambda: app.window.status.text() == "Downloading the speech model: 42%")
    assert app.tray.menu.actions()[0].text() == app.window.status.text()

    voices["voices"] = [{"name": "af_new", "language": "en-us", "source": "hub", "blend": None}]
    health["preparing"] = []
    until(lambda: app.window.speak_page.voice.findData("af_new") > 0)
    assert app.window.status.text() == "Speaking…"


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


def test_the_bundle_has_a_real_launcher_and_is_signed_last(apple_tools, tmp_path):
    home = tmp_path / "Zoë's home"
    subprocess.run([*MENUBAR, "--install", "--login"], env=os.environ | {"HOME": str(home)}, check=True)
    (bundle,) = (home / "Applications").iterdir()
    info = plistlib.loads((bundle / "Contents/Info.plist").read_bytes())
    assert info["LSUIElement"] is True and "listens" in info["NSMicrophoneUsageDescription"]
    assert not (bundle / "Contents/MacOS" / info["CFBundleExecutable"]).read_bytes().startswith(b"#!")
    assert "CFBundleIconName" not in info
    assert b"\x89PNG" in (bundle / "Contents/Resources" / info["CFBundleIconFile"]).read_bytes()
    subprocess.run(["codesign", "--verify", "--strict", bundle], check=True)
    (agent,) = (home / "Library/LaunchAgents").iterdir()
    assert plistlib.loads(agent.read_bytes())["ProgramArguments"][-1] == str(bundle)


def test_a_bundle_is_replaced_only_by_a_whole_one_and_only_if_it_is_ours(qt, apple_tools, tmp_path):
    bundle = write_bundle(tmp_path)
    old_launcher = bundle / "Contents/MacOS/Sonant"
    old_launcher.touch()
    write_bundle(tmp_path)
    assert not old_launcher.exists()

    old_launcher.touch()
    write_script(apple_tools / "codesign", "echo no room >&2; exit 1")
    with pytest.raises(Problem, match="codesign failed: no room"):
        write_bundle(tmp_path)
    assert old_launcher.exists() and list(tmp_path.iterdir()) == [bundle]

    (bundle / "Contents/Info.plist").write_bytes(plistlib.dumps({"CFBundleIdentifier": "org.example.other"}))
    with pytest.raises(Problem, match="another program"):
        write_bundle(tmp_path)


def test_without_apples_tools_no_bundle_is_written(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Problem, match="only on a Mac"):
        write_bundle(tmp_path)
    assert not list(tmp_path.iterdir())


@needs_sound
@needs_desktop
def test_the_installed_app_starts_its_own_server_and_speaks_what_is_typed(
    qt, server, devices, display, apple_tools, program, unused_url, tmp_path, monkeypatch
):
    def xdotool(*arguments):
        return subprocess.run([program("xdotool"), *arguments], capture_output=True, text=True).stdout.strip()

    def answers():
        try:
            return httpx.get(f"{unused_url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    start = write_bundle(tmp_path / "some apps") / "Contents/Resources/start.sh"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    with subprocess.Popen([start, "--url", unused_url]) as launcher:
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
