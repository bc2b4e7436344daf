"""Sounds made from formulas, for the tests and for the script that records transformers' answers to them."""

import numpy as np


def chirp(seconds, rate=48_000):
    time = np.arange(round(seconds * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * (200 * time + 150 * time**2)) + hiss(seconds, rate) / 100).astype(
        np.float32
    )


def hiss(seconds, rate=48_000):
    return np.random.RandomState(0).uniform(-0.3, 0.3, round(seconds * rate)).astype(np.float32)


def beeps(seconds, rate=48_000):
    time = np.arange(round(seconds * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * 880 * time) * (time % 0.5 < 0.2)).astype(np.float32)


# Shorter than a window by different remainders, a whole window, other rates, and digital silence.
CLIPS = {
    "chirp": (chirp(10), 48_000),
    "hiss": (hiss(3.3, 44_100), 44_100),
    "beeps": (beeps(6, 8_000), 8_000),
    "click": (hiss(0.01), 48_000),
    "silence": (np.zeros(48_000, np.float32), 48_000),
}
LABELS = ["white noise", "an alarm beeping", "a dog barking", "a rising whistle"]
TEMPLATE = "This is a sound of {}."
TEXTS = [
    "a dog barking",
    "Rain",
    "Un café, s'il vous plaît 🙂",
    "waves crash on a beach while gulls cry, " * 30,
]
