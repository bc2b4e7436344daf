"""What each option and odd input costs, through HTTP, the SDK and the command line.

Usage: python benchmarks/features.py [--hours N]

It needs FFmpeg to make the long recording.
"""

import argparse
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness import HERE, print_table, run_command, timed
from loopback import SONANT, serving
from recordings import recording
from sonant_client import Client

TEXT = " ".join((HERE / "sentences.txt").read_text().splitlines()[:8])
SPEECH = {
    "wav": {},
    **{name: {"format": name} for name in ("flac", "mp3", "opus", "aac", "mulaw")},
    "48 kHz": {"sample_rate": 48_000},
    "speed 2": {"speed": 2},
    "speed 4": {"speed": 4},
}
SENTENCES = {
    "en-us": "Dr. Lee paid $4.50 on March 3, and read the record of it aloud. ",
    "es": "El 1.º de mayo pagué 21,50 € por una botella de aceite. ",
    "fr-fr": "Le 1er mars, 150 personnes ont payé 12,50 € pour le voir. ",
    "it": "Il 15/03/2024 ho pagato 1.500 € per la casa al mare. ",
    "pt-br": "Paguei R$ 2.300,50 por duas cadeiras em 1º de abril. ",
    "hi": "मैंने 15 अगस्त को ₹250 में तीन किलो आम ख़रीदे। ",
    "ja": "今日は三千五百円で、本を2冊買いました。",
    "zh": "今天我在银行旁边买了25个苹果。",
}
SENTENCES_READ = 100


def milliseconds(work, rounds=3):
    """The median, after one run to warm up."""
    return f"{1000 * statistics.median([timed(work)[0] for _ in range(1 + rounds)][1:]):,.0f}"


def command(*arguments):
    return partial(run_command, [*SONANT, *arguments])


def rows(server, client, folder, hours):
    def post(path, **request):
        return lambda: server.http.post(path, **request).raise_for_status()

    for name, options in SPEECH.items():
        flags = [word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)]
        ways = (
            post("/synthesize", json={"text": TEXT, **options}),
            partial(client.synthesize, TEXT, **options),
            command("say", TEXT, "-o", folder / "speech", *flags),
        )
        yield f"{len(TEXT.split())} words, {name}", *map(milliseconds, ways)
    ways = (
        post("/synthesize", json={"text": TEXT, "format": "pcm"}, headers={"Accept": "application/x-ndjson"}),
        lambda: list(client.stream_speech(TEXT)),
        command("say", TEXT, "-o", folder / "speech", "--subtitles", folder / "speech.srt"),
    )
    yield "the same with word times", *map(milliseconds, ways)

    for language, sentence in SENTENCES.items():
        text = sentence * SENTENCES_READ
        ways = (
            post("/phonemize", json={"text": text, "language": language}),
            partial(client.read, text, language=language),
            command("phonemize", text, "--language", language),
        )
        yield f"reading {SENTENCES_READ} sentences, {language}", *map(milliseconds, ways)

    texts = [f"{count} dogs barking far away" for count in range(2048)]
    ways = post("/embed/text", json={"texts": texts}), partial(client.embed_text, texts)
    yield "vectors of 2,048 texts", *(milliseconds(way, 1) for way in ways), ""

    clip, long = folder / "clip.wav", folder / "long.m4a"
    clip.write_bytes(recording(0.3))
    (folder / "minute.m4a").write_bytes(recording(60, "mp4"))
    repeat = ["-stream_loop", str(round(60 * hours) - 1), "-i", folder / "minute.m4a", "-c", "copy", long]
    subprocess.run(["ffmpeg", "-v", "error", *repeat], check=True)
    for name, path in ("a clip of 0.3 s", clip), (f"an M4A of {hours:g} hours", long):
        ways = post("/embed", content=path.read_bytes()), partial(client.embed, path), command("embed", path)
        once = (f"{1000 * timed(way)[0]:,.0f}" for way in ways)
        yield name, *(map(milliseconds, ways) if path is clip else once)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hours", type=float, default=3)
    hours = parser.parse_args().hours
    with serving() as server, Client(server.url) as client, tempfile.TemporaryDirectory() as folder:
        header = "milliseconds for", "HTTP", "SDK", "the command, with its start"
        print_table(header, rows(server, client, Path(folder), hours))


if __name__ == "__main__":
    main()
