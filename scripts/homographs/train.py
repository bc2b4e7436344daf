"""Train the model that chooses between a word's readings. It needs torch, and two minutes of one core.

TREEBANK is a clone of UniversalDependencies/UD_English-EWT, and NOUN_VERB one of
google-research-datasets/noun-verb. WIKIPEDIA is the training split of
google-research-datasets/WikipediaHomographData, joined into one file.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import corpora
import numpy as np
import torch
from corpora import Example
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from sonant.speech.text.languages.english.homographs import model
from sonant.speech.text.languages.english.homographs.variants import TAGS, senses, variants

BERT, BERT_REVISION = "google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594"
SOURCE_WIDTH, WORD_WIDTH, TOPIC_WIDTH, STATE_WIDTH = 256, 48, 48, 80
MAX_WORD_BYTES, SUFFIXES = 16, 600
EPOCHS, BATCH_PIECES, LEARNING_RATE = 9, 900, 6e-3
MARKED_WEIGHT = 4.0  # of a sentence's one marked word, against a treebank's every word
WRITTEN_REPEATS = 2
STEPS_PER_DEVIATION = 3  # word vectors are rounded this coarsely, which keeps the file small
# The spread that is expected of a sense's weights: topic, word before, word after, LSTM state, marks.
SENSE_SPREADS = (4.0, 2.0, 2.0, 0.5, 1.5)
AUXILIARY = re.compile("am|are|aren|was|wasn|were|weren|be|been|ha[dv].*|do|don|did|didn", re.IGNORECASE)

Weights = dict[str, NDArray[Any]]


class Vocabulary:
    """BERT's whole words with their vectors, which bring what the small corpora cannot teach."""

    def __init__(self, examples: list[Example]) -> None:
        names = (
            Path(hf_hub_download(BERT, "vocab.txt", revision=BERT_REVISION)).read_text("utf-8").split("\n")
        )
        with safe_open(hf_hub_download(BERT, "model.safetensors", revision=BERT_REVISION), "np") as file:
            table = file.get_tensor("bert.embeddings.word_embeddings.weight")
        known = {
            model.key(name): row
            for name, row in zip(names, table, strict=False)
            if name.isascii() and (name.isalpha() or len(name) == 1) and len(name) <= MAX_WORD_BYTES
        }
        self.counts = Counter(model.key(piece) for example in examples for piece in example.pieces)
        self.homographs = sorted(
            k.decode() for k in {*known, *self.counts} if k.isalpha() and variants(k.decode())
        )
        self.words = np.array(sorted({b"", *known, *(word.encode() for word in self.homographs)}))
        endings = Counter(word[-model.SUFFIX_LETTERS :] for word in self.counts if word.isalpha())
        self.suffixes = np.array(sorted([b"", *(suffix for suffix, _ in endings.most_common(SUFFIXES))]))
        mean = np.mean(list(known.values()), axis=0)
        vectors = np.array([known.get(word, mean) for word in self.words.tolist()]) - mean
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
        vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :SOURCE_WIDTH]
        self.vectors = vectors / vectors.std()

    def encode(self, sentences: list[list[str]]) -> Tensor:
        """The word, suffix and shape of each piece of equally long sentences."""
        pieces = [piece for sentence in sentences for piece in sentence]
        keys = [model.key(piece) for piece in pieces]
        suffixes = model.rows(self.suffixes, [key[-model.SUFFIX_LETTERS :] for key in keys])
        columns = np.array([model.rows(self.words, keys), suffixes, [model.shape(piece) for piece in pieces]])
        return torch.from_numpy(columns).reshape(3, len(sentences), -1)


class Tagger(nn.Module):
    def __init__(self, vocabulary: Vocabulary, penn_tags: int) -> None:
        super().__init__()
        self.source = torch.from_numpy(vocabulary.vectors.astype(np.float32))
        self.project = nn.Linear(SOURCE_WIDTH, WORD_WIDTH, bias=False)
        # Only common words and homographs get a vector of their own, on top of BERT's.
        common = {word for word, count in vocabulary.counts.items() if count >= 25}
        common |= {word.encode() for word in vocabulary.homographs}
        is_own = torch.tensor([word in common for word in vocabulary.words.tolist()])
        self.own_rows = is_own.cumsum(0) * is_own
        self.own = nn.Embedding(int(is_own.sum()) + 1, WORD_WIDTH, padding_idx=0)
        self.suffix = nn.Embedding(len(vocabulary.suffixes), WORD_WIDTH)
        self.shape = nn.Embedding(model.SHAPES, WORD_WIDTH)
        for table in self.own, self.suffix, self.shape:
            nn.init.zeros_(table.weight)
        self.lstm = nn.LSTM(
            WORD_WIDTH, STATE_WIDTH, model.LAYERS, batch_first=True, bidirectional=True, dropout=0.2
        )
        self.tags = nn.Linear(2 * STATE_WIDTH, len(TAGS))
        self.penn = nn.Linear(2 * STATE_WIDTH, penn_tags)

    def word_vectors(self, words: Tensor) -> Tensor:
        return self.project(self.source[words]) + self.own(self.own_rows[words])

    def forward(self, words: Tensor, suffixes: Tensor, shapes: Tensor) -> Tensor:
        words = words * (torch.rand(words.shape) > 0.06)
        inputs = self.word_vectors(words) + self.suffix(suffixes) + self.shape(shapes)
        return functional.dropout(self.lstm(functional.dropout(inputs, 0.15))[0], 0.2)


def varied(example: Example, stand_ins: dict[bool, list[str]]) -> list[str]:
    """The pieces, at times in another case, or with a homograph in place of a noun or verb."""
    pieces = list(example.pieces)
    for index in example.tags if not example.reading else ():
        piece, penn = pieces[index], example.penn.get(index)
        chance = 0.04 if penn in ("NN", "NNS", "VB", "VBP", "VBZ") else 0 if penn else 0.3
        if random.random() < chance and not piece.endswith(("ed", "ing")) and example.tags[index] != ("ADJ",):
            other = random.choice(stand_ins[piece.endswith("s") and not piece.endswith("ss")])
            pieces[index] = other.title() if piece.istitle() else other
        # Any verb can teach how the words around it show its tense.
        elif (
            penn in ("VB", "VBP", "VBD", "VBN") and not AUXILIARY.fullmatch(piece) and random.random() < 0.06
        ):
            pieces[index] = "Read" if piece.istitle() else "read"
    draw = random.random()
    if draw < 0.05:
        return [piece.lower() for piece in pieces]
    return [piece.title() for piece in pieces] if draw < 0.07 else pieces


def batches(examples: list[Example]) -> Iterator[list[Example]]:
    """Sentences of one length need no padding. Some lose their full stop, as typed text does."""
    by_length = defaultdict(list)
    for example in random.sample(examples, len(examples)):
        if len(example.pieces) > 2 and example.pieces[-1] == "." and random.random() < 0.12:
            last = len(example.pieces) - 1
            tags, penn = (
                {i: t for i, t in known.items() if i < last} for known in (example.tags, example.penn)
            )
            example = Example(example.pieces[:last], tags, penn, example.reading)
        by_length[len(example.pieces)].append(example)
    for length, group in by_length.items():
        size = min(BATCH_PIECES // length, 96)
        yield from (group[start : start + size] for start in range(0, len(group), size))


def train_tagger(examples: list[Example], vocabulary: Vocabulary) -> Tagger:
    penn_tags = sorted({tag for example in examples for tag in example.penn.values()})
    stand_ins = defaultdict(list)
    for word in vocabulary.homographs:
        if word not in senses() and any(r.name == "NOUN" for r in variants(word)) and word[-2:] != "ed":
            stand_ins[word.endswith("s") and not word.endswith("ss")].append(word)
    masks = {
        tags: [0.0 if tag in tags else -1e4 for tag in TAGS] for e in examples for tags in e.tags.values()
    }
    tagger = Tagger(vocabulary, len(penn_tags))
    optimizer = torch.optim.AdamW(tagger.parameters(), betas=(0.9, 0.98), weight_decay=0.04, fused=True)
    for epoch in range(EPOCHS):
        groups, total = list(batches(examples)), 0.0
        random.shuffle(groups)
        for step, batch in enumerate(groups):
            progress = (epoch + step / len(groups)) / EPOCHS
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(progress / 0.02 + 0.01, 1 - progress)
            states = tagger(*vocabulary.encode([varied(example, stand_ins) for example in batch]))
            known = [(n, index, e) for n, e in enumerate(batch) for index in e.tags]
            states = states[[n for n, _, _ in known], [index for _, index, _ in known]]
            allowed = torch.tensor([masks[e.tags[index]] for _, index, e in known])
            weights = torch.tensor([0.5 if e.penn else MARKED_WEIGHT for _, _, e in known])
            penn = torch.tensor([penn_tags.index(e.penn[index]) if e.penn else -100 for _, index, e in known])
            loss = -weights @ (tagger.tags(states).log_softmax(1) + allowed).logsumexp(1)
            loss = (
                loss + 0.5 * functional.cross_entropy(tagger.penn(states), penn, reduction="sum")
            ) / BATCH_PIECES
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(tagger.parameters(), 1.0, foreach=True)
            optimizer.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / len(groups):.4f}", flush=True)
    return tagger


def rounded(vectors: NDArray[Any], name: str) -> Weights:
    step = vectors.std() / STEPS_PER_DEVIATION
    return {
        f"{name}_vectors": np.rint(vectors / step).clip(-127, 127).astype(np.int8),
        f"{name}_scale": np.array(step),
    }


def exported(tagger: Tagger, vocabulary: Vocabulary) -> Weights:
    lstm = {name: tensor.numpy() for name, tensor in tagger.lstm.state_dict().items()}
    floats = {name: array for name, array in lstm.items() if name.startswith("weight")}
    for name in (name.removeprefix("bias_ih_") for name in lstm if name.startswith("bias_ih_")):
        floats[f"bias_{name}"] = lstm[f"bias_ih_{name}"] + lstm[f"bias_hh_{name}"]
    others = {"suffix_vectors": "suffix.weight", "shape_vectors": "shape.weight"}
    others |= {"tag_weights": "tags.weight", "tag_biases": "tags.bias"}
    floats |= {name: tagger.state_dict()[source].numpy() for name, source in others.items()}
    topics = vocabulary.vectors[:, :TOPIC_WIDTH]
    counts = np.array([vocabulary.counts[word] for word in vocabulary.words.tolist()])
    return {
        "words": vocabulary.words,
        "suffixes": vocabulary.suffixes,
        "rarity": np.rint(10 * 300 / (300 + counts)).astype(np.int8),
        **rounded(tagger.word_vectors(torch.arange(len(vocabulary.words))).detach().numpy(), "word"),
        **rounded(topics / (np.linalg.norm(topics, axis=1, keepdims=True) + 1e-3), "topic"),
        **{name: array.astype(np.float16) for name, array in floats.items()},
        "senses": np.array([], str),
        "sense_weights": np.zeros(0),
    }


def with_senses(weights: Weights, examples: list[Example]) -> Weights:
    """Adds a logistic regression for each word of senses.tsv, on top of the tagger's log chances."""
    tagger = model.Model(weights)
    widths = [TOPIC_WIDTH, TOPIC_WIDTH, TOPIC_WIDTH, 2 * STATE_WIDTH, 3]
    spreads = torch.from_numpy(np.repeat(SENSE_SPREADS, widths))
    learned = {}
    for word in senses():
        names = [variant.name for variant in variants(word)]
        own = [example for example in examples if example.reading in names and example.word == word]
        evidence = [tagger.evidence(variants(word), example.pieces, example.index) for example in own]
        chances, features = (torch.from_numpy(np.array(part)) for part in zip(*evidence, strict=True))
        labels = torch.tensor([names.index(example.reading or "") for example in own])
        fitted = regression(chances, features * spreads, labels) * spreads
        learned |= dict(zip(names, fitted.numpy().astype(np.float16), strict=True))
    return weights | {"senses": np.array(list(learned)), "sense_weights": np.array(list(learned.values()))}


def regression(offsets: Tensor, features: Tensor, labels: Tensor) -> Tensor:
    weights = torch.zeros(offsets.shape[1], features.shape[1], dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = functional.cross_entropy(offsets + features @ weights.T, labels, reduction="sum")
        value = value + 0.5 * weights.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    return weights.detach()


def misread(weights: Weights, examples: list[Example]) -> list[Example]:
    trained = model.Model(weights)

    return [e for e in examples if trained.choose(variants(e.word), e.pieces, e.index).name != e.reading]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "treebank", "noun_verb", "wikipedia":
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument(
        "--hold-out", action="store_true", help="leave out a tenth of WIKIPEDIA, and score it"
    )
    parser.add_argument("--output", type=Path, default=model.WEIGHTS)
    arguments = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)

    wikipedia = list(corpora.wikipedia(arguments.wikipedia))
    held_out = wikipedia[::10] if arguments.hold_out else []
    wikipedia = [example for n, example in enumerate(wikipedia) if n % 10 or not held_out]
    marked = wikipedia + WRITTEN_REPEATS * list(corpora.written(Path(__file__).with_name("sentences.txt")))
    examples = [example for example in corpora.treebank(arguments.treebank) if len(example.pieces) <= 60]
    examples += [*corpora.nouns_and_verbs(arguments.noun_verb), *marked]
    vocabulary = Vocabulary(examples)
    # A reading that can be any part of speech has nothing to teach the tagger.
    examples = [
        example for example in examples if example.penn or len(example.tags[example.index]) < len(TAGS)
    ]
    weights = with_senses(exported(train_tagger(examples, vocabulary), vocabulary), marked)
    np.savez_compressed(arguments.output, allow_pickle=False, **weights)
    if held_out:
        print(f"{1 - len(misread(weights, held_out)) / len(held_out):.1%} of {len(held_out)} read right")


if __name__ == "__main__":
    main()
