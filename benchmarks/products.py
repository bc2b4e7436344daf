"""What the store's integer products cost in accuracy, and gain in CPU time, against float32 on one thread."""

import time
from itertools import cycle

import librosa
import numpy as np

import milrun
from harness import SHARED
from sonant.sound.features import log_mel
from sonant_models import ModelStore
from sonant_models.clap import Clap
from sonant_models.kokoro import Kokoro

PHONEMES = "ðə kwˈɪk bɹˈWn fˈɑks ʤˈʌmps ˈOvəɹ ðə lˈAzi dˈɔɡ, wˌIl ðə sˈʌn sˈɛts bəhˈInd ðə hˈɪlz."
PACES = (0.5, 12), (1, 26), (2, 50)  # a speed, and the phonemes that take about two seconds at it
RANGE_DB = 60


def timed(work, store, cases):
    work(store, *cases[0])
    began = time.process_time()
    results = [work(store, *case) for case in cases]
    return results, time.process_time() - began


def speak(store, phonemes, voice, speed):
    model = Kokoro(store)
    return model.speak(model.encode(phonemes, voice, speed))


def spectral_distance_db(samples, expected):
    ours, theirs = (
        librosa.feature.melspectrogram(y=y, sr=24_000, n_fft=1024, hop_length=256, n_mels=80)
        for y in (samples, expected)
    )
    floor = theirs.max() * 10 ** (-RANGE_DB / 10)
    return np.abs(10 * np.log10(ours.clip(min=floor) / theirs.clip(min=floor))).mean()


def report(name, work, cases, measure, worst, stores):
    (chosen, chosen_seconds), (exact, exact_seconds) = (timed(work, store, cases) for store in stores)
    found = list(map(measure, chosen, exact))
    gain = exact_seconds / chosen_seconds
    print(
        f"{len(cases)} {name}: median {np.median(found):.5f}, worst {worst(found):.5f}, {gain:.2f}x as fast"
    )


def main(shared):
    milrun.set_thread_count(1)
    stores = ModelStore(backend="numpy"), ModelStore(backend="numpy", precision="float32")
    voices = [np.fromfile(path, np.float32).reshape(-1, 256) for path in sorted(shared.glob("voices/*.bin"))]
    texts = [
        (PHONEMES[index % 30 :][:count], voice, speed)
        for index, (voice, (speed, count)) in enumerate(zip(voices, cycle(PACES)))
    ]
    report("voices, dB", speak, texts, spectral_distance_db, max, stores)
    bank = Clap(stores[0]).mel_bank
    clips = [
        (log_mel(librosa.load(path, sr=48_000)[0], bank),) for path in sorted(shared.glob("sounds/*/*.ogg"))
    ]
    report("clips, cosine", lambda store, clip: Clap(store).embed_audio(clip), clips, np.dot, min, stores)
    print(
        {
            name: stores[0].on_milrun(name).products
            for name in ("kokoro_vocoder", "kokoro_noise", "clap_audio")
        }
    )


if __name__ == "__main__":
    main(SHARED)
