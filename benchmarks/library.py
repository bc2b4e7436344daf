"""Text vectors and indexing, beside transformers.

Usage: python benchmarks/library.py [--scale FRACTION] [EVENT ...]
"""

import shutil
import tempfile
from functools import partial

import numpy as np
import soundfile

from contestants.peers import CLAP, _audio_tower
from events import run_events
from harness import SHARED, Contestant, peak_mb, take_turns, timed

CLIPS = sorted((SHARED / "sounds").glob("*/*.ogg"))
QUERY = "a dog barking in the distance"


def peer_text():
    import torch
    from transformers import AutoTokenizer, ClapTextModelWithProjection

    tokenizer = AutoTokenizer.from_pretrained(CLAP, local_files_only=True)
    model = ClapTextModelWithProjection.from_pretrained(CLAP, local_files_only=True).eval()
    return torch.inference_mode()(lambda text: model(**tokenizer(text, return_tensors="pt"))[0][0].numpy())


def our_text():
    import sonant

    return sonant.Embedder().embed_text


def peer_indexing():
    """Loads each file once, and embeds its windows in batches. It is spared the writing."""
    import librosa
    import torch
    from transformers import ClapFeatureExtractor

    extractor, model = ClapFeatureExtractor.from_pretrained(CLAP, local_files_only=True), _audio_tower()

    def index(folder, batch):
        clips = (librosa.load(path, sr=48_000)[0] for path in sorted(folder.iterdir()))
        windows = [clip[at : at + 480_000] for clip in clips for at in range(0, len(clip), 480_000)]
        for first in range(0, len(windows), batch):
            inputs = extractor(windows[first : first + batch], sampling_rate=48_000, return_tensors="pt")
            model(inputs["input_features"], is_longer=torch.zeros_like(inputs["is_longer"]))

    return index


def our_indexing():
    import sonant

    embedder = sonant.Embedder()

    def index(folder):
        with tempfile.TemporaryDirectory() as target:
            return sonant.Index(target, embedder).update(folder).embedded

    return index


def compare(work, times):
    ours = times.pop("ours")
    name = min(times, key=times.get)
    return (
        work,
        f"{ours * 1000:,.1f} ms",
        f"{name} {times[name] * 1000:,.1f} ms",
        f"{times[name] / ours:.2f}x",
    )


def text(folder, scale):
    with Contestant("library:our_text") as ours, Contestant("library:peer_text", peer=True) as peer:
        times = take_turns({"ours": partial(ours, QUERY), "transformers": partial(peer, QUERY)}, 3, burst=8)
        cosine = ours.result @ peer.result / np.linalg.norm(peer.result)
    yield compare(f"a short text (cosine {cosine:.5f})", times)


def indexing(folder, scale):
    short, long = folder / "short", folder / "long"
    short.mkdir()
    long.mkdir()
    clips, windows = CLIPS[: max(2, round(32 * scale))], max(2, round(24 * scale))
    for clip in clips:
        shutil.copy(clip, short)
    sound = np.concatenate([soundfile.read(clip)[0] for clip in CLIPS])[: windows * 441_000]
    soundfile.write(long / "long.flac", sound, 44_100)
    with Contestant("library:our_indexing") as ours, Contestant("library:peer_indexing", peer=True) as peer:
        for work, library in (f"index {len(clips)} clips", short), (f"index one file of {windows}0 s", long):
            runs = {f"transformers by {batch}": partial(peer, library, batch) for batch in (4, 16)}
            yield compare(work, take_turns({"ours": partial(ours, library), **runs}, 1))
            assert ours.result == len(list(library.iterdir()))


def long_recording(folder, scale):
    from loopback import SONANT

    minute = np.concatenate([soundfile.read(clip)[0] for clip in CLIPS[::6]])[: 60 * 44_100]
    for minutes in (1, max(2, round(180 * scale))):
        with soundfile.SoundFile(folder / "long.wav", "w", 44_100, 1) as file:
            for _ in range(minutes):
                file.write(minute)
        command = [*SONANT, "embed", folder / "long.wav"]
        seconds, megabytes = timed(peak_mb, command)
        yield f"`sonant embed`, {minutes} min of audio", f"{seconds:.1f} s, peak {megabytes:.0f} MB", "", ""


if __name__ == "__main__":
    run_events(__doc__, (text, indexing, long_recording), ("work", "Sonant", "against", "speed-up"))
