"""The Listen tab."""

import base64
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from .actions import (
    drop,
    listen_to,
    open_tab,
    problem,
    until,
)

pytestmark = pytest.mark.usefixtures("browser_path")
# Records the player's output without loss. `tapped()` gives the samples, as base64.
TAP = """async () => {
  window.graph ??= new AudioContext({ sampleRate: 48000 });
  window.output ??= graph.createMediaElementSource(sound);
  await graph.resume();
  const tap = output.connect(graph.createMediaStreamDestination());
  const recorder = new MediaRecorder(tap.stream, { mimeType: "audio/webm;codecs=pcm" });
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  recorder.start();
  await new Promise((resolve) => (recorder.onstart = resolve));
  window.tappedAt = sound.currentTime;
  window.tapped = async () => {
    const flushed = graph.currentTime + 0.2;
    while (graph.currentTime < flushed) await new Promise((resolve) => setTimeout(resolve, 20));
    recorder.stop();
    const samples = (await graph.decodeAudioData(await (await recorded).arrayBuffer())).getChannelData(0);
    return btoa(Array.from(new Uint8Array(samples.buffer), (byte) => String.fromCharCode(byte)).join(""));
  };
}"""
# How far a screenshot is from white, on average.
DARKNESS = """async (png) => {
  const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
  await image.decode();
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context.drawImage(image, 0, 0);
  const { data } = context.getImageData(0, 0, image.width, image.height);
  return data.reduce((sum, value) => sum + 255 - value, 0) / data.length;
}"""


def detecting(page, duration, events, lost_seconds=0):
    """Have /detect answer with these events, each a label, a start, an end and a score."""
    events = [dict(zip(("label", "start", "end", "score"), event, strict=True)) for event in events]
    answer = {"duration": duration, "events": events, "lost_seconds": lost_seconds}
    page.route("**/detect", lambda route: route.fulfill(json=answer))


def pixels(page, canvas):
    """The brightness of a spectrogram, once it is drawn, by row and column."""
    expect(page.locator(f"#{canvas}")).to_have_attribute("aria-busy", "false")
    data = page.evaluate(f"{canvas}.getContext('2d').getImageData(0, 0, 800, 200).data.join()")
    return np.array(data.split(","), int).reshape(200, 800, 4).sum(axis=2)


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

    brightest = pixels(page, "spectrogram")[:, 10].argmax()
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
        (label, start, start + 0.5, 0.5 + start / 40) for start, label in enumerate([*labels, "w", "q"])
    ]
    detecting(page, 20, events, lost_seconds=0.6)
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
    expect(page.locator("#listen-status")).to_have_text("Recording…")
    page.wait_for_timeout(2000)
    expect(page.locator("#live .label").first).to_have_text("a beep")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#verdict")).to_have_text("a beep")
    expect(page.get_by_role("img", name="Spectrogram")).to_be_visible()
    expect(page.locator("#live")).to_be_hidden()
    expect(page.get_by_role("tab")).to_have_text(["Speak", "Listen", "Search"])
    page.get_by_role("tab", name="Search").press("ArrowRight")
    expect(page.get_by_role("tab", name="Speak")).to_be_focused()


def test_live_reports_are_corrected_in_place_and_their_failure_spares_the_recording(visit, server):
    page, sockets = visit(server, "/#/listen"), []
    page.route_web_socket("**/listen", lambda socket: sockets.append(socket))
    page.reload()
    page.get_by_role("button", name="Record").click()
    while not sockets:
        page.wait_for_timeout(50)
    for report in [
        {"type": "started", "id": 0, "label": "cat", "start": 1, "score": 0.6},
        {"type": "started", "id": 1, "label": "rain", "start": 2, "score": 0.6},
        {"type": "started", "id": 2, "label": "<b>door</b>", "start": 9, "score": 0.7},
        {"type": "withdrawn", "id": 1, "label": "rain", "start": 2},
        {"type": "event", "id": 0, "label": "dog", "start": 1, "end": 4, "score": 0.9},
        {"type": "segment", "kind": "speech", "text": "Sit.", "start": 5, "end": 6},
        {"type": "notice", "kind": "behind", "time": 10, "seconds": 3, "message": "It is behind."},
        {"error": {"message": "The server is stopping."}},
    ]:
        sockets[0].send(json.dumps(report))
    sockets[0].close()
    rows = ["0:01–0:04dog90%", "0:05Sit.", "0:09–…<b>door</b>70%", "0:10It is behind."]
    expect(problem(page)).to_contain_text("The server is stopping. The recording goes on")
    expect(page.locator("#live li")).to_have_text(rows)
    page.wait_for_timeout(600)
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#sound-name")).to_contain_text("Recording")


def heard_after(page, click):
    """The samples that the player puts out, at 48 kHz, from a click until it stops."""
    page.evaluate(TAP)
    click()
    until(page, "sound.paused && sound.currentTime !== tappedAt")
    samples = np.frombuffer(base64.b64decode(page.evaluate("tapped()")), np.float32)
    return samples[samples != 0]  # before it starts, and whenever a busy machine starves it


@pytest.mark.parametrize(
    ("name", "seconds", "codec"),
    [
        ("long.mp3", 600, ["-q:a", "5", "-compression_level", "9"]),
        ("a.aiff", 20, []),
        ("a.caf", 20, []),
        ("a.m4a", 20, ["-c:a", "alac"]),
    ],
)
def test_a_click_on_an_event_plays_that_very_sound(visit, server, program, tmp_path, name, seconds, codec):
    rate, beeps = 16_000, {2000: 0.355 * seconds, 3000: 0.9 * seconds}
    time = np.arange(seconds * rate) / rate
    # Noise comes and goes, so that the bit rate varies. It is never silent, which would be taken for a stall.
    samples = np.random.default_rng(0).normal(0, np.where(time / seconds % 0.25 < 0.05, 0.1, 0.0003))
    for hertz, start in beeps.items():
        samples += 0.4 * np.sin(2 * np.pi * hertz * time) * ((start <= time) & (time < start + 1))
    raw = ["-f", "f64le", "-ar", str(rate), "-i", "-"]
    subprocess.run(
        [program("ffmpeg"), "-v", "error", *raw, *codec, tmp_path / name], input=samples.tobytes(), check=True
    )
    page = visit(server, "/#/listen")
    listen_to(page, tmp_path / name)
    events = page.get_by_role("button", name="Play a beep")
    expect(events).to_have_count(2)
    for event, hertz in zip(events.all(), beeps, strict=True):
        heard = heard_after(page, event.click)
        loud = np.flatnonzero(abs(heard) > 0.2) / 48_000
        assert len(loud), "the beep was not heard"
        assert loud[0] < 0.2  # events have steps of 0.1 s
        assert loud[-1] - loud[0] == pytest.approx(1, abs=0.1)
        assert abs(np.fft.rfft(heard, 96_000)).argmax() / 2 == pytest.approx(hertz, abs=5)
    expect(page.locator("#spectrogram")).to_have_attribute("aria-busy", "false")
    assert page.evaluate("Math.max(...decodedSeconds)") < 70


def test_a_long_recording_is_zoomed_into_and_drawn_and_played_there(visit, server, tmp_path):
    time = np.arange(200 * 8000) / 8000
    ticks = [130, 130.2]  # a pixel apart when the whole is shown
    samples = sum(np.sin(2 * np.pi * 2000 * time) * (abs(time - tick) < 0.03) for tick in ticks)
    soundfile.write(tmp_path / "ticks.wav", samples / 2, 8000)
    page = visit(server, "/#/listen")
    detecting(page, 200, [("tick", 130, 130.3, 0.9)])
    listen_to(page, tmp_path / "ticks.wav")
    event, zoom_in = page.get_by_role("button", name="Play tick"), page.get_by_role("button", name="Zoom in")
    event.click()
    until(page, "sound.paused && sound.played.length")
    while zoom_in.is_enabled():
        zoom_in.click()
    page.set_viewport_size({"width": 700, "height": 900})
    expect(event).to_be_in_viewport(ratio=1)
    expect(page.locator("#lanes .label")).to_be_in_viewport()
    expect(page.locator("#lanes .figure")).to_be_in_viewport(ratio=0.95)
    expect(page.locator("#ruler")).to_contain_text("2:10")
    expect(page.locator("#detail")).to_have_attribute("aria-busy", "false")

    bar, picture = event.bounding_box(), page.locator("#detail").bounding_box()
    assert bar["width"] > 30
    columns = picture["x"] + np.arange(800) * picture["width"] / 800
    times = 130 + 0.3 * (columns - bar["x"]) / bar["width"]
    bright = pixels(page, "detail").max(axis=0) > 900
    assert {round(each * 5) / 5 for each in times[bright]} == set(ticks)
    assert times[bright].mean() == pytest.approx(130.1, abs=0.04)

    page.evaluate("() => { sound.onseeking = () => (window.sought ??= sound.currentTime); }")
    page.mouse.click(bar["x"] - 2 * bar["width"], picture["y"] + 20)
    until(page, "window.sought")
    assert page.evaluate("sought") == pytest.approx(129.4, abs=0.05)
    until(page, "sound.currentTime > 133.5")
    expect(page.locator("#playhead")).to_be_in_viewport()


def test_weak_events_look_weak(visit, server, sounds):
    page = visit(server, "/#/listen")
    detecting(page, 20, [("owl", 0, 9, 0.55), ("dog", 10, 12, 0.98), ("dog", 14, 16, 0.55)])
    listen_to(page, sounds.both)
    expect(page.locator("#verdict")).to_have_text("dog, perhaps owl")
    expect(page.locator("#lanes li")).to_have_text([re.compile("owl.*55%"), re.compile("dog.*98%")])
    sure, weak = (
        page.evaluate(DARKNESS, base64.b64encode(bar.screenshot()).decode())
        for bar in page.get_by_role("button", name="Play dog").all()
    )
    assert weak < 0.5 * sure


def test_a_hasty_second_press_of_record_loses_nothing(visit, server, sounds):
    page = visit(server, "/#/listen")
    listen_to(page, sounds.beep)
    expect(page.locator("#verdict")).to_have_text("a beep")
    page.evaluate("""() => {
      const { start } = MediaRecorder.prototype;
      MediaRecorder.prototype.start = function () {
        start.call(this);
        MediaRecorder.prototype.start = start;
        record.click();
      };
    }""")
    page.locator("#record").press("Enter")
    expect(problem(page)).to_contain_text("too short")
    page.locator("#record").dblclick(delay=60)
    expect(page.locator("#record")).to_have_text("Stop")
    until(page, "listening() === 1")
    expect(problem(page)).to_be_empty()
    expect(page.locator("#sound-name")).to_be_visible()
    expect(page.locator("#sound-name")).to_contain_text("beep.wav")


def test_a_sound_that_could_not_be_fetched_is_fetched_at_the_next_click(visit, server, sounds):
    page = visit(server, "/#/listen")
    page.route("**/preview", lambda route: route.fulfill(status=503), times=1)
    listen_to(page, sounds.beep)
    expect(problem(page)).to_contain_text("503")
    page.get_by_role("button", name="Play a beep").first.click()
    until(page, "sound.played.length")
    expect(problem(page)).to_be_empty()


def test_labels_entered_while_recording_wait_for_that_recording(visit, server, sounds):
    page = visit(server, "/#/listen")
    listen_to(page, sounds.beep)
    expect(page.locator("#verdict")).to_have_text("a beep")
    page.get_by_role("button", name="Record").click()
    expect(page.locator("#listen-status")).to_have_text("Recording…")
    page.get_by_label("Labels").press("Enter")
    assert page.locator("#listen-status").inner_text() == "Recording…"
