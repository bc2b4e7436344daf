"""The training sentences, as pieces with what is known of their parts of speech."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sonant.speech.text.languages.english.homographs.model import PIECE, window
from sonant.speech.text.languages.english.homographs.variants import TAGS, senses, variants

VERBS = ("VERB", "PAST", "PARTICIPLE")
NOT_VERBS = tuple(tag for tag in TAGS if tag not in VERBS)
_PENN = {
    "VBD": "PAST",
    "VBN": "PARTICIPLE",
    "VB": "VERB",
    "NNP": "NAME",
    "NN": "NOUN",
    "JJ": "ADJ",
    "RB": "ADV",
}
_PLAIN_QUOTES = str.maketrans("“”‘’", "\"\"''")


@dataclass
class Example:
    pieces: list[str]
    tags: dict[int, tuple[str, ...]]  # those that a piece may be, by its index
    penn: dict[int, str]  # finer tags, where a treebank gives them
    reading: str | None = None  # of the one piece in `tags`

    @property
    def index(self) -> int:
        return next(iter(self.tags))

    @property
    def word(self) -> str:
        return self.pieces[self.index].lower()


def treebank(folder: Path) -> Iterator[Example]:
    for path in sorted(folder.glob("not-to-release/sources/*/*.conllu")):
        for rows in _conll(path):
            pieces, penn = [], {}
            whole, last = None, 0
            for number, form, _, _, tag, *_ in rows:
                if "-" in number:  # "don't", whose parts follow
                    whole, last = form, int(number.partition("-")[2])
                elif "." not in number and (whole or int(number) > last):
                    penn[len(pieces)] = tag
                    pieces += _pieces(whole or form)
                    whole = None
            yield Example(pieces, {index: (_coarse(tag),) for index, tag in penn.items()}, penn)


def nouns_and_verbs(folder: Path) -> Iterator[Example]:
    for name in "dev.conll", "test.conll":
        for rows in _conll(folder / name):
            forms = [row[1].replace("``", '"').replace("''", '"') for row in rows]
            for index, row in enumerate(rows):
                if row[3] != "_":
                    before, after = (
                        " ".join(part).replace(" n't", "n't") for part in (forms[:index], forms[index:])
                    )
                    yield _marked(before, after, VERBS if row[3] == "VERB" else NOT_VERBS)


def wikipedia(path: Path) -> Iterator[Example]:
    """Sentences in the format of the Wikipedia homograph data."""
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            text, start, word = row["sentence"].encode(), int(row["start"]), row["homograph"]
            before, after = text[:start].decode(errors="ignore"), text[start:].decode(errors="ignore")
            if _pieces(after)[0].lower() == word and (name := _reading_name(word, row["wordid"])):
                yield _with_reading(before, after, word, name)


def written(path: Path) -> Iterator[Example]:
    words = {name: word for word, lines in senses().items() for name, *_ in lines}
    for label, sentences in re.findall(r"^([\w-]+): (.+)", path.read_text("utf-8"), re.MULTILINE):
        for sentence in sentences.split("|"):
            if label in TAGS:
                before, _, after = sentence.partition("*")
                yield _marked(before, after, (label,))
            else:
                start = next(re.finditer(rf"\b{words[label]}\b", sentence, re.IGNORECASE)).start()
                yield _with_reading(sentence[:start], sentence[start:], words[label], label)


def _reading_name(word: str, sense: str) -> str | None:
    names = [variant.name for variant in variants(word)]
    if word in senses() or not names:
        return sense if sense in names else None
    # A sense that is named by the bare word is its verb, and "invalid" is said alike as adjective and verb.
    is_verb = sense.endswith("vrb") or (sense in (word, "invalid_adj") and sense != "rerelease")
    return next(variant.name for variant in variants(word) if ("VERB" in variant.tags) == is_verb)


def _with_reading(before: str, after: str, word: str, name: str) -> Example:
    chosen = next(variant for variant in variants(word) if variant.name == name)
    example = _marked(before, after, chosen.tags)
    example.reading = name
    return example


def _marked(before: str, after: str, tags: tuple[str, ...]) -> Example:
    pieces, index = window(_pieces(before) + _pieces(after), len(_pieces(before)))
    return Example(list(pieces), {index: tags}, {})


def _pieces(text: str) -> list[str]:
    return PIECE.findall(text.translate(_PLAIN_QUOTES))


def _coarse(penn: str) -> str:
    return next((tag for start, tag in _PENN.items() if penn.startswith(start)), "OTHER")


def _conll(path: Path) -> Iterator[list[list[str]]]:
    for block in path.read_text("utf-8").split("\n\n"):
        if rows := [line.split("\t") for line in block.split("\n") if line[:1].isdigit()]:
            yield rows
