"""Searching and indexing, beside an earlier commit that searched by sound alone.

The two take turns. It needs 10 GB of temporary disk.
Usage: python benchmarks/search_speed.py [--scale FRACTION] [EVENT ...]
"""

import itertools
import re
import shutil
import subprocess
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import soundfile
from platformdirs import user_cache_path

from events import run_events
from index import RANDOM, command, filled, measure, row, written
from loopback import SONANT, serving
from sonant.index.stored.files import LibraryFile, Stamp

BEFORE = "bdd5694"
ROOT = Path(__file__).parents[1]
_PARAGRAPHS = (ROOT / "scripts/search_phrases.txt").read_text().split("\n", 1)[1].split("\n\n")
QUALIFIERS, SOUNDS = (re.split(r",\s+", each.strip()) for each in _PARAGRAPHS)


def commands(folder):
    """This checkout's `sonant`, and the earlier one's."""
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", BEFORE, "service", "models"])
    subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    now, before = (("env", f"PYTHONPATH={top}/service:{top}/models") for top in (ROOT, folder))
    before += (
        f"SONANT_HOME={user_cache_path('sonant-benchmarks') / BEFORE}",
    )  # or each would repack the models
    for sonant in now, before:
        subprocess.run([*sonant, *SONANT, "models", "build", "clap"], check=True, capture_output=True)
    return (*now, *SONANT), (*before, *SONANT)


def both_indexes(folder, files):
    """An index for each. The earlier one has the same rows, in format 2."""
    filled(folder / "now", files)
    (folder / "before").mkdir()
    for part in (folder / "now").glob("*.parquet"):
        rows = pq.read_table(part).drop_columns(["tags", "speech"])
        rows = rows.replace_schema_metadata(rows.schema.metadata | {b"sonant.format_version": b"2"})
        pq.write_table(rows, folder / "before" / part.name, compression="none", use_dictionary=False)
    return folder / "now", folder / "before"


def phrase():
    return f"{RANDOM.choice(QUALIFIERS)} {RANDOM.choice(SOUNDS)}"


def named(count, windows, top):
    for number in range(count):
        path = f"/library/{top}/{SOUNDS[number * len(SOUNDS) // count]}/{phrase().title()} {number:05}.wav"
        yield LibraryFile(path, Stamp(number, 0, 0), RANDOM.bytes(16).hex()), windows


def served(folder, scale):
    files = [*named(round(900 * scale), 1000, "field"), *named(round(100_000 * scale), 1, "samples")]
    with ExitStack() as stack:
        servers = [
            stack.enter_context(serving((*sonant, "serve"), index=index))
            for sonant, index in zip(commands(folder), both_indexes(folder, files), strict=True)
        ]

        def search(server, queries):
            assert len(server.http.post("/search", json={"text": next(queries)}).json()["hits"]) == 10

        for kind, make in {"two words": phrase, "six words": lambda: f"a {phrase()} and {phrase()}"}.items():
            queries = [make() for _ in range(100)]  # none twice, so that no cache helps
            searches = [partial(search, server, iter(queries)) for server in servers]
            measure(*searches)
            now, before = measure(*searches, rounds=9, calls=10, others=psutil.Process().children())
            windows = sum(count for _, count in files)
            yield row(
                f"`POST /search` of {kind}, {windows:,} windows, {len(files):,} names", now, BEFORE, before
            )


def first(folder, scale):
    count = round(200 * scale)
    (sounds := folder / "sounds").mkdir()
    for number, suffix in zip(range(count), itertools.cycle(["wav", "ogg", "flac"])):
        soundfile.write(sounds / f"{phrase()} {number}.{suffix}", RANDOM.uniform(-0.3, 0.3, 30_000), 44_100)

    def index(sonant):
        command(*sonant, "embed", sounds, "-o", folder / "index")()
        shutil.rmtree(folder / "index")

    now, before = measure(*(partial(index, sonant) for sonant in commands(folder)), rounds=3)
    yield row(f"a first index of {count} short files", now, BEFORE, before)


def unchanged(folder, scale):
    count, sounds = round(100_000 * scale), folder / "sounds"
    indexes = both_indexes(folder, list(written(sounds, count, 0)))
    pairs = zip(commands(folder), indexes, strict=True)
    updates = [command(*sonant, "embed", sounds, "-o", index) for sonant, index in pairs]
    measure(*updates)
    now, before = measure(*updates, rounds=5)
    yield row(f"`sonant embed` over {count:,} unchanged files", now, BEFORE, before)


if __name__ == "__main__":
    run_events(__doc__, (served, first, unchanged), ("work", "now", "before", "ratio", "ratio in CPU time"))
