"""How soon live listening reports a sound or a sentence, and what it costs in a quiet room.

Usage: python benchmarks/listening.py [MEASURE...] [--sounds FOLDER] [--folds 345] [--count N]

--sounds is ESC-10 with a folder of .ogg clips for each label; by default it is ../shared/sounds. `delay` and
`words` count the audio that had been heard at each report, and add the time that the last slice took. `clock`
and `quiet` run the command and a server in real time, so they need an idle machine.
"""

import argparse
import json
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import soxr

import clips
import loopback
import prompts
import sonant
from clips import RATE
from harness import SHARED, print_table
from sonant.listening import SoundStarted, SoundWithdrawn
from sonant.listening.reports import as_message
from sonant.transcription import TranscriptSegment
from sonant_client import Client

STEADY = ("rain", "helicopter", "chainsaw", "sea waves")
LOUDNESS = 0.1  # the RMS of a sound's loudest tenth of a second
QUIET_SECONDS = 24
BAR_SECONDS = 3


def levels(samples):
    return np.sqrt(np.square(samples[: len(samples) // 4800 * 4800]).reshape(-1, 4800).mean(axis=1))


def looped(samples, seconds):
    """Forwards and backwards, so that no join clicks."""
    return np.resize(np.concatenate([samples, samples[::-1]]), round(seconds * RATE))


def room_tones(recorded):
    """Stretches of 1.5 s in which a field recording holds nothing but its room, at unit level."""
    for label, clip in recorded:
        spans = np.lib.stride_tricks.sliding_window_view(levels(clip), 15)
        low, high = spans.min(axis=1), spans.max(axis=1)
        is_room = (low > 1e-4) & (high < 2 * low) & (high < high.max() / 8)
        if is_room.any() and label not in STEADY:
            tone = clip[is_room.argmax() * 4800 :][: 15 * 4800]
            yield tone / tone.std()


def steady(tone, seconds):
    """Noise with a room's spectrum. A loop would repeat the room's bumps, which are events themselves."""
    count = round(seconds * RATE)
    spectrum = np.abs(np.fft.rfft(tone * np.hanning(len(tone)), count))
    noise = np.fft.irfft(spectrum * np.exp(2j * np.pi * np.random.default_rng(0).random(len(spectrum))))
    return (noise / noise.std()).astype(np.float32)


def scene(bed, sounds, rng):
    """Each sound over the bed, from its first loud moment on, and the labels and starts."""
    mix, truth = looped(bed, 6 + 9 * len(sounds)), []
    for slot, (label, clip) in enumerate(sounds):
        loud = levels(clip)
        clip = clip[(loud > loud.max() / 4).argmax() * 4800 :] * LOUDNESS / loud.max()
        start = 4 + 9 * slot + rng.uniform(0, 2)
        mix[round(start * RATE) :][: len(clip)] += clip
        truth.append((label, start))
    return mix, truth


def heard(listener, samples, rate, **options):
    """Each report, with the time at which it would come if the audio came in real time."""
    session = listener.session(**options)
    slices = iter(np.split(samples, range(rate // 10, len(samples), rate // 10)))
    began = time.perf_counter()
    for step in session.job().steps():
        yield from ((step.position + time.perf_counter() - began, report) for report in step.items)
        if session.is_idle:
            began, piece = time.perf_counter(), next(slices, None)
            session.backlog.end() if piece is None else session.backlog.add(piece, rate)


def spread(delays):
    middle, most = np.quantile(delays, [0.5, 0.9])
    return f"median {middle:.2f} s, 9 in 10 within {most:.2f} s, longest {max(delays):.2f} s"


def first_delays(lines, truth, is_labelled):
    """From each sound's start to its first report, if a final event starts within a second of it."""
    started = {line["id"]: at for at, line in lines if line["type"] == "started"}
    events, delays = [line for _, line in lines if line["type"] == "event"], []
    for label, start in truth:
        own = [each for each in events if abs(each["start"] - start) < 1]
        if firsts := [started[each["id"]] for each in own if each["label"] == label or not is_labelled]:
            delays.append(min(firsts) - start)
    return delays


def delay(listener, options):
    recorded, rng = clips.esc(options.sounds, options.folds), np.random.default_rng(0)
    labels, tone = sorted({label for label, _ in recorded}), steady(next(room_tones(recorded)), 30)
    song = clips.read(clips.files("drascula-music")["track2"])
    rain = [clip for label, clip in recorded if label == "rain"][1]
    short, lasting = ([each for each in recorded if (each[0] in STEADY) == kind] for kind in (False, True))
    scenes = {
        "short sounds in a quiet room": (0.001 * tone, short, labels),
        "sounds that go on, in a quiet room": (0.001 * tone, lasting, labels),
        "short sounds over rain": (0.02 * rain / rain.std(), short, labels),
        "short sounds over music": (0.02 * song / song.std(), short, labels),
        "any sound in a quiet room, without labels": (0.001 * tone, recorded, None),
    }
    for name, (bed, sounds, asked) in scenes.items():
        mix, truth = scene(bed, [sounds[n] for n in rng.permutation(len(sounds))[: options.count]], rng)
        began = time.process_time()
        reports = list(heard(listener, mix, RATE, labels=asked))
        share = (time.process_time() - began) * RATE / len(mix)
        delays = first_delays([(at, as_message(report)) for at, report in reports], truth, bool(asked))
        kinds = Counter(type(report) for _, report in reports)
        late = sum(each > BAR_SECONDS for each in delays)
        yield f"{name} ({len(delays)} of {len(truth)} found)", f"{spread(delays)}, {late} over the bar"
        yield (
            "  withdrawn, and processor time",
            f"{kinds[SoundWithdrawn]} of {kinds[SoundStarted]}, {share:.1%} of a core",
        )


def words(listener, options):
    spoken = [each.samples() for each in prompts.prompts("en", 4) if each.seconds < 5][: options.count]
    for name, pause in (("between pauses", 1.5), ("in talk with no pause", 0)):
        talk = np.concatenate([np.pad(each, (0, round(pause * 16_000))) for each in spoken])
        reports = heard(listener, np.pad(talk, (0, 48_000)), 16_000, words=True, events=False)
        delays = [at - report.end for at, report in reports if isinstance(report, TranscriptSegment)]
        yield f"from a sentence's end to its text, {name}", spread(delays)


def paced(samples, block_seconds):
    """Blocks of 16-bit PCM at 16 kHz, each at the time at which a microphone would have it."""
    pcm = (soxr.resample(samples, RATE, 16_000) * 2**15).astype("<i2")
    size, began = round(block_seconds * 16_000), time.monotonic()
    for end in range(size, len(pcm), size):
        time.sleep(max(began + end / 16_000 - time.monotonic(), 0))
        yield pcm[end - size : end].tobytes()


def command(*options):
    arguments = [*loopback.SONANT, "listen", "-", "--rate", "16000", "--words", "--json", *options]
    return subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)


def clock(listener, options):
    """The whole way through the command, with words on."""
    recorded = clips.esc(options.sounds, options.folds)
    sounds = [each for each in recorded if each[0] == "rooster"][:5]
    mix, truth = scene(0.001 * next(room_tones(recorded)), sounds, np.random.default_rng(0))
    with command("--label", "rooster") as process:

        def write():
            with process.stdin:
                for block in paced(mix, 0.02):
                    process.stdin.write(block)

        began = time.monotonic()
        threading.Thread(target=write).start()
        lines = [(time.monotonic() - began, json.loads(line)) for line in process.stdout]
    delays = first_delays(lines, truth, is_labelled=True)
    yield f"roosters through a pipe, by the clock ({len(delays)} of {len(truth)} found)", spread(delays)


def quiet(listener, options):
    """Events and words are both on. The first seconds, in which the models load, are left out."""
    recorded = clips.esc(options.sounds, options.folds)
    tone = next(room_tones(recorded))
    ticking = next(clip for label, clip in recorded if label == "clock tick")
    rooms = {
        "room tone at -60 dB": 0.001 * tone,
        "room tone at -40 dB": 0.01 * tone,
        "a ticking clock": 0.01 * ticking / ticking.std(),
    }

    def measured(blocks, pid, block_seconds, shares):
        for number, block in enumerate(blocks):
            if number == round(8 / block_seconds):
                used, began = sum(psutil.Process(pid).cpu_times()[:2]), time.monotonic()
            yield block
        shares.append((sum(psutil.Process(pid).cpu_times()[:2]) - used) / (time.monotonic() - began))

    def share(room, block_seconds, way):
        blocks, shares = paced(looped(room, 8 + QUIET_SECONDS), block_seconds), []
        with ExitStack() as stack:
            if way == "command":
                process = stack.enter_context(command())
                for block in measured(blocks, process.pid, block_seconds, shares):
                    process.stdin.write(block)
                process.communicate()
            else:
                server = stack.enter_context(loopback.serving())
                blocks = measured(blocks, server.process.pid, block_seconds, shares)
                list(Client(server.url).listen((blocks, 16_000), words=True))
        return f"{way} {shares[0]:.1%}"

    for (name, room), block_seconds in zip(rooms.items(), (0.1, 0.02, 0.02), strict=True):
        with ThreadPoolExecutor() as threads:
            tasks = [threads.submit(share, room, block_seconds, way) for way in ("command", "socket")]
        yield f"{name}, blocks of {block_seconds * 1000:.0f} ms", ", ".join(task.result() for task in tasks)


def memory(listener, options):
    """The command hears a sound and a sentence in each minute of audio, as fast as it can."""
    recorded, rng = clips.esc(options.sounds, options.folds), np.random.default_rng(0)
    tone, spoken, sizes = 0.001 * steady(next(room_tones(recorded)), 30), prompts.prompts("en", 4), []
    count = round(options.hours * 60)
    with command() as process:
        lines = ThreadPoolExecutor().submit(sum, (1 for _ in process.stdout))
        for minute in range(count):
            mix, _ = scene(tone, [recorded[rng.integers(len(recorded))]], rng)
            mix = soxr.resample(np.r_[mix, looped(tone, 60 - len(mix) / RATE)], RATE, 16_000)
            sentence = spoken[minute % len(spoken)].samples()[: 10 * 16_000]
            mix[20 * 16_000 :][: len(sentence)] += sentence / 2
            process.stdin.write((mix.clip(-1, 0.999) * 2**15).astype("<i2").tobytes())
            sizes.append(psutil.Process(process.pid).memory_info().rss / 1e6)
        process.stdin.close()
        name = f"memory by fifths of {options.hours:g} hours, with {lines.result()} reports"
    yield name, ", ".join(f"{np.median(each):.0f} MB" for each in np.array_split(sizes, 5))


def main():
    measures = {measure.__name__: measure for measure in (delay, words, clock, quiet, memory)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "measures", nargs="*", metavar="MEASURE", help=f"of {', '.join(measures)}; all by default"
    )
    parser.add_argument("--sounds", type=Path, default=SHARED / "sounds")
    parser.add_argument("--folds", default="12345")
    parser.add_argument("--count", type=int, default=80, help="how many sounds or sentences a scene has")
    parser.add_argument("--hours", type=float, default=2, help="of audio, for memory")
    options = parser.parse_args()
    listener = sonant.Listener()
    rows = (row for name in options.measures or measures for row in measures[name](listener, options))
    print_table(("measure", "result"), rows)


if __name__ == "__main__":
    main()
