"""Text to sentences of phonemes."""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby

from sonant.errors import InvalidInput
from sonant.speech.text.languages import Language, find_language
from sonant.speech.text.normalizing.scripts import check_script, may_be_foreign, romanise
from sonant.speech.text.parsing.markup import check_marks
from sonant.speech.text.parsing.regions import masked
from sonant.speech.text.pronouncing.alphabet import has_sound, restressed
from sonant.speech.text.pronouncing.lexicon import Lexicon
from sonant.speech.text.sentence import Pause, Sentence, Word
from sonant.speech.text.tokenizing.passages import Passage, passages
from sonant.speech.text.tokenizing.tokens import Token

_LONG_SENTENCE_CHARACTERS = 600  # past this a sentence ends at any punctuation, and past twice this anywhere
_NOTHING_SAID = Pause(0.25)


class Phonemizer:
    """Safe to use from many threads. `lexicon` maps words to /phonemes/ or to another spelling."""

    def __init__(self, lexicon: Mapping[str, str] | None = None) -> None:
        self._lexicon = Lexicon(lexicon or {})

    def with_lexicon(self, extra: Mapping[str, str]) -> "Phonemizer":
        """Another, in which `extra` comes before this one's lexicon. It costs only what `extra` holds."""
        other = copy.copy(self)
        other._lexicon = self._lexicon.extended(extra)
        return other

    def sentences(self, text: str, language: str = "en-us") -> Iterator[Sentence | Pause]:
        """The text's sentences and pauses, made as they are asked for. With no words, it is a brief pause."""
        items = self._sentences(text, find_language(language))
        yield next(items, _NOTHING_SAID)
        yield from items

    def _sentences(self, text: str, tongue: Language) -> Iterator[Sentence | Pause]:
        shown = masked(text)
        check_marks(shown)
        for passage in self._passages(shown, tongue):
            if isinstance(passage, Pause):
                yield passage
                continue
            tokens = [romanise(token, text[token.start : token.end], tongue) for token in passage.tokens]
            groups = list(_sentence_tokens(tongue.normalize(tokens)))
            for tokens in groups:
                if words := tuple(_words(text, tongue.pronounce(tokens))):
                    yield Sentence(words, passage.ends_paragraph and tokens is groups[-1])

    def check(self, text: str, language: str = "en-us") -> None:
        """Raise now whatever `sentences` would raise part way through.

        Raise too if the text is blank, or is mostly in a script that the language cannot read.
        """
        tongue = find_language(language)
        if not text or text.isspace():
            raise InvalidInput("The text has nothing to say. Give at least one word or number.")
        shown = masked(text)
        check_marks(shown)
        if not tongue.is_spaced or may_be_foreign(shown, tongue):
            found = (item for item in self._passages(shown, tongue) if isinstance(item, Passage))
            check_script((token for passage in found for token in passage.tokens), tongue)

    def _passages(self, shown: str, language: Language) -> Iterator[Passage | Pause]:
        for item in passages(shown, language):
            yield item if isinstance(item, Pause) else replace(item, tokens=self._lexicon.apply(item.tokens))


def _sentence_tokens(tokens: list[Token]) -> Iterator[list[Token]]:
    """A full stop that is still there ends a sentence: an abbreviation's has been taken away."""
    start = 0
    for end, token in enumerate(tokens, 1):
        marks = token.closing
        runs_on = end < len(tokens) and tokens[end].text[:1].islower() and marks[-1:] in ("”", ")", "…")
        ends = not set(marks).isdisjoint(".!?…") and marks[-1] not in ",;:" and not runs_on
        is_long = token.end - tokens[start].start >= _LONG_SENTENCE_CHARACTERS * (1 if marks else 2)
        if end == len(tokens) or ((ends or is_long) and tokens[end].start != token.start):
            yield tokens[start:end]
            start = end


def _words(text: str, tokens: list[Token]) -> Iterator[Word]:
    said: list[Token] = []
    for token in tokens:
        if has_sound(token.phonemes or ""):
            said.append(token)
        elif said:  # a symbol with no name, or a Japanese particle that only holds the breath
            last = said[-1]
            said[-1] = last._replace(
                phonemes=f"{last.phonemes}{token.phonemes}", trail=last.trail + token.trail
            )
    for (start, end), group in groupby(said, lambda token: (token.start, token.end)):  # a formula's terms
        written, sounds, words, rules, sources = text[start:end], [], [], [], []
        for token in group:
            opening, closing = token.opening, token.closing
            sounds.append(opening + restressed((token.phonemes or "").rstrip(","), token.stress) + closing)
            # A word whose sounds were given is shown as it was written.
            words.append(opening + " ".join((token.spoken.rstrip(", ") or written).split()) + closing)
            rules.append(token.rule)
            sources.append(token.source)
        yield Word(written, start, " ".join(sounds), " ".join(words), _distinct(rules), _distinct(sources))


def _distinct(names: list[str]) -> str:
    return names[0] if len(names) == 1 else ", ".join(dict.fromkeys(filter(None, names)))
