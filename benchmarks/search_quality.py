"""How often a search finds what it should, on real libraries and real speech.

The library `debian` is the samples of LMMS and Sonic Pi, which `apt-get` fetches. For the other two, name a
checkout: `--library dirt=Dirt-Samples --library clonk=openclonk/planet`. Indexes are kept in the cache
folder, so only the first run is long.
Usage: python benchmarks/search_quality.py [--library NAME=FOLDER]... [EVENT ...]
"""

import argparse
import io
import itertools
import random
import re
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from platformdirs import user_cache_path

import prompts
import sonant
from harness import print_table
from sonant.audio.containers import file_blocks, opened
from sonant.index import Watcher
from sonant.index.stored.search_copy import SearchCopy

CACHE = user_cache_path("sonant-benchmarks", ensure_exists=True) / "search"
EMBEDDER = sonant.Embedder()
NONSENSE = (
    "qwzx vbnm,lorem ipsum dolor,une voiture qui freine,Glocken läuten,шум дождя,annual budget meeting,flurp"
)
COPIES, PHRASES, RECORDINGS, PROMPTS_IN_EACH = 60, 200, 4, 12


def indexed(name, folder, **options):
    index = sonant.Index(CACHE / f"{name}.index", EMBEDDER)
    index.update(folder, watcher=Watcher(on_error=lambda *_: None), **options)
    return index


def files_of(index):
    """Each path, with a key that identical files share."""
    rows = SearchCopy(index.path).current().under("/")
    return {file.path: file.digest for file in rows}


def precision(name, index):
    """Of the first five files, or of as many as are right in the library if those are fewer."""
    table = Path(__file__).with_name("search_queries.tsv").read_text().splitlines()
    queries = [line.split("\t")[1:] for line in table if line.startswith(f"{name}\t")]
    files, top = files_of(index), index.describe().folder + "/"
    searches = {
        "the query's plain vector": lambda query: index.nearest(EMBEDDER.embed_text(query)),
        "sound": partial(index.search, by="sound"),
        "name": partial(index.search, by="name"),
        "everything": index.search,
    }
    for by, search in searches.items():
        shares, weak = [], []
        for query, pattern in queries:
            right = {key for path, key in files.items() if re.search(pattern, path.removeprefix(top), re.I)}
            hits = search(query)
            first = list(dict.fromkeys(files[hit.path] for hit in hits))[:5]
            shares.append(len(right.intersection(first)) / min(5, len(right)))
            weak += [hit.weak for hit in hits[:5] if files[hit.path] in right]
        yield name, f"precision at 5, by {by}", f"{np.mean(shares):.2f}", len(queries)
    yield name, "right hits that are marked weak", f"{np.mean(weak):.0%}", len(weak)
    marks = [hit.weak for query in NONSENSE.split(",") for hit in index.search(query, 5)]
    yield name, "hits for nonsense that are marked weak", f"{np.mean(marks):.0%}", len(marks)


def names(name, index):
    """A namesake in another folder counts, since nothing in the query tells the two apart."""
    paths = random.Random(0).sample(sorted(files_of(index)), 100)
    found = [Path(index.search(Path(path).stem, 1)[0].path).stem == Path(path).stem for path in paths]
    yield name, "a file's own name finds it first", f"{np.mean(found):.0%}", len(found)


def quieter(name, index):
    files, found = files_of(index), []
    for path in random.Random(0).sample(sorted(files), COPIES):
        with opened(path) as file:
            blocks = list(filter(None, file_blocks(file, 0, True, np.inf, print)))
        samples = np.concatenate([block for block, _ in blocks])
        if samples.dtype.kind != "f":
            scale = 2.0 ** (8 * samples.itemsize - 1)
            samples = samples / scale - (samples.dtype.kind == "u")
        soundfile.write(copy := io.BytesIO(), samples / 10, blocks[0][1], "PCM_16", format="WAV")
        found.append(files[index.search(like=copy.getvalue(), limit=1)[0].path] == files[path])
    yield name, "a 16-bit copy 20 dB quieter finds its original first", f"{np.mean(found):.0%}", len(found)


def words():
    """Recordings of several prompts each. The phrases are taken from the prompts' written texts."""
    choose, folder, said = random.Random(0), CACHE / "speech", {}
    folder.mkdir(parents=True, exist_ok=True)
    spoken = choose.sample(
        [each for each in prompts.prompts("en", 4) if each.seconds < 6], RECORDINGS * PROMPTS_IN_EACH
    )
    for number in range(RECORDINGS):
        own, path, start = spoken[number::RECORDINGS], folder / f"ZOOM{number:04}.wav", 0
        if not path.exists():
            soundfile.write(path, prompts.join(own, [1.5] * len(own)), prompts.SAMPLE_RATE)
        for prompt in own:
            written = re.findall(r"[\w']+", prompt.text.lower())
            for pair in itertools.pairwise(written):
                said.setdefault(" ".join(pair), []).append((str(path), start, start + prompt.seconds))
            start += prompt.seconds + 1.5
    index = indexed("speech", folder, words=True)
    phrases = choose.sample(sorted(said), PHRASES)
    for form in "{}", '"{}"':
        found = [
            any(
                hit.sentence and hit.path == path and start - 0.3 <= hit.start and hit.end <= end + 0.3
                for hit in index.search(form.format(phrase), 1)
                for path, start, end in said[phrase]
            )
            for phrase in phrases
        ]
        work = f"{form.format('two words')}: the first hit, within the right prompt"
        yield "prompts", work, f"{np.mean(found):.1%}", len(found)


def main():
    events = {event.__name__: event for event in (precision, names, quieter, words)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("events", nargs="*", metavar="EVENT", help=f"of {', '.join(events)}; all by default")
    parser.add_argument("--library", action="append", metavar="NAME=FOLDER", help="in place of debian")
    options = parser.parse_args()
    chosen = [events[name] for name in options.events or events]

    def rows():
        for library in (options.library or ["debian="]) if chosen != [words] else ():
            name, _, folder = library.partition("=")
            if not folder:
                share = prompts.unpacked("samples", "lmms-common", "sonic-pi-samples")
                folder = [share / "lmms/samples", share / "sonic-pi/samples"]
            index = indexed(name, folder)
            yield from (row for event in chosen if event is not words for row in event(name, index))
        yield from words() if words in chosen else ()

    print_table(("library", "measure", "result", "of"), rows())


if __name__ == "__main__":
    main()
