"""Compute service/sonant/index/calibration.npz from the text encoder alone. No recording is used.

It takes some minutes. Usage: python scripts/make_search_calibration.py
"""

import random
import re
from pathlib import Path

import numpy as np

import sonant
from sonant.index.calibration import FILE, caption
from sonant.sound.vocabulary.vocabulary import parents

PHRASINGS = (
    "{words}",
    "{Words}.",
    "The sounds of {words}.",
    "{Words} sound effect.",
    "This is a sound of {words}.",
    "{words} sample",
    "{Words} sound.",
)
SPEECH = (
    "speech",
    "man speaking",
    "woman speaking",
    "child talking",
    "conversation",
    "a voice saying a word",
)
QUALIFIED_PHRASES = 700
RIDGE = 0.1
SOUNDS = 256


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def phrases():
    paragraphs = Path(__file__).with_name("search_phrases.txt").read_text().split("\n", 1)[1].split("\n\n")
    qualifiers, sounds = (re.split(r",\s+", each.strip()) for each in paragraphs)
    sounds, choose = sorted({*sounds, *parents()}), random.Random(0)
    chosen = sounds + [
        f"{choose.choice(qualifiers)} {choose.choice(sounds)}" for _ in range(QUALIFIED_PHRASES)
    ]
    choose.shuffle(chosen)
    return chosen


def phrased(embedder, texts):
    """[texts, phrasings, 512]"""
    sentences = [
        each.format(words=text, Words=text[0].upper() + text[1:]) for text in texts for each in PHRASINGS
    ]
    return embedder.embed_text(sentences).reshape(len(texts), len(PHRASINGS), -1)


def spread_out(vectors, count):
    """Each next one is the farthest from those chosen, so that few cover all kinds of sound."""
    chosen = [0]
    while len(chosen) < count:
        chosen.append(int((vectors @ vectors[chosen].T).max(axis=1).argmin()))
    return vectors[chosen]


def save(embedder, vectors):
    given = vectors[:, PHRASINGS.index(caption("{words}"))].astype(float)
    means, inputs = unit(vectors.sum(axis=1)), np.c_[given, np.ones(len(given))]
    correction = np.linalg.solve(
        inputs.T @ inputs + RIDGE * np.eye(inputs.shape[1]), inputs.T @ (means - given)
    )
    arrays = {
        "correction": correction.T,
        "sounds": spread_out(means, SOUNDS),
        "speech": unit(phrased(embedder, SPEECH).sum(axis=1)),
    }
    np.savez(
        FILE,
        model=embedder.model,
        **{name: np.ascontiguousarray(each, "f2") for name, each in arrays.items()},
    )


if __name__ == "__main__":
    embedder = sonant.Embedder()
    save(embedder, phrased(embedder, phrases()))
