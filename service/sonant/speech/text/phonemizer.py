"""Text to sentences of phonemes."""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Never

from sonant.jobs import Job, Step, Stepwise
from sonant.speech.text.languages import Language, find_language
from sonant.speech.text.normalizing.scripts import ScriptTally, count_foreign_letters, romanise
from sonant.speech.text.parsing import parse
from sonant.speech.text.parsing.documents import Markdown, PlainText
from sonant.speech.text.pronouncing.alphabet import has_sound, restressed
from sonant.speech.text.pronouncing.lexicon import Lexicon
from sonant.speech.text.punctuation import SENTENCE_ENDS
from sonant.speech.text.sentence import Pause, Sentence, Word
from sonant.speech.text.spans import Document, Text, Voice
from sonant.speech.text.tokenizing.passages import Passage, passages
from sonant.speech.text.tokenizing.tokens import Token

_LONG_SENTENCE_CHARACTERS = 600  # past this a sentence ends at any punctuation, and past twice this anywhere
_MIN_FOREIGN_SHARE = 0.03  # of the characters. With fewer foreign letters, the words need not be counted.
_SKIMMED_CHARACTERS = 100_000  # in one step
_NOTHING_SAID = Pause(0.25)


class Phonemizer:
    """Safe to use from many threads. `lexicon` maps words to /phonemes/ or to another spelling."""

    def __init__(self, lexicon: Mapping[str, str] | None = None) -> None:
        self._lexicon = Lexicon(lexicon or {})

    def with_lexicon(self, extra: Mapping[str, str]) -> "Phonemizer":
        """Another, in which `extra` comes before this one's lexicon. It costs only what `extra` holds."""
        return Job((), self.lexicon_steps(extra)).result()

    def lexicon_steps(self, extra: Mapping[str, str]) -> Stepwise["Phonemizer"]:
        """`with_lexicon` in steps."""
        other = copy.copy(self)
        other._lexicon = yield from self._lexicon.extended(extra)
        return other

    def sentences(
        self, text: str, language: str = "en-us", *, markup: bool = True
    ) -> Iterator[Sentence | Pause]:
        """The text's sentences and pauses, made as they are asked for. With no words, it is a brief pause."""
        found = self.read(Markdown(text) if markup else PlainText(text), language)
        items = (item for item in found if isinstance(item, Sentence | Pause))
        yield next(items, _NOTHING_SAID)
        yield from items

    def read(
        self, document: Document, language: str, start: int = 0
    ) -> Iterator[Sentence | Pause | Voice | Step[Never]]:
        """A document's sentences, with its pauses and voices, from the first word at or after `start`."""
        text = document.text
        for item in self._passages(document, language):
            if not isinstance(item, Passage):
                if not (start and isinstance(item, Pause)):
                    yield item
            elif item.tokens[-1].end > start or not start:
                tongue = item.language
                tokens = [romanise(token, text[token.start : token.end], tongue) for token in item.tokens]
                groups = list(_sentence_tokens(tongue.normalize(tokens)))
                for group in groups:
                    words = _words(text, tongue.pronounce(group))
                    if said := tuple(word for word in words if word.offset >= start):
                        start = 0
                        yield Sentence(said, item.ends_paragraph and group is groups[-1])

    def check(self, text: str, language: str = "en-us", *, markup: bool = True) -> None:
        """Raise now whatever `sentences` would raise part way through.

        Raise too if the text is blank, or is mostly in a script that the language cannot read.
        """
        Job((), self.check_steps(parse(text, markup=markup), language)).result()

    def check_steps(self, document: Document, language: str) -> Stepwise[None]:
        """`check` in steps. A text is skimmed, then parsed, then cut into words, each only if in doubt."""
        tongue = find_language(language)
        for start in range(0, len(document.text), _SKIMMED_CHARACTERS):
            if start:
                yield Step()
            if not tongue.is_spaced or document.may_fail(start, start + _SKIMMED_CHARACTERS):
                break
        else:
            return
        characters, foreign = Counter[Language](), Counter[Language]()
        for span in document.paced_spans():
            if isinstance(span, Text):
                characters[tongue] += len(span.text)
                foreign[tongue] += count_foreign_letters(span.text, tongue)
            elif isinstance(span, Voice):
                tongue = find_language(span.language)
            elif isinstance(span, Step):
                yield Step()
        if all(each.is_spaced and foreign[each] <= _MIN_FOREIGN_SHARE * n for each, n in characters.items()):
            return
        tallies = defaultdict[Language, ScriptTally](ScriptTally)
        for item in self._passages(document, language):
            if isinstance(item, Passage):
                tallies[item.language].add(item.tokens, item.language)
            elif isinstance(item, Step):
                yield Step()
        for tongue, tally in tallies.items():
            tally.check(tongue)

    def _passages(self, document: Document, language: str) -> Iterator[Passage | Pause | Voice | Step[Never]]:
        for item in passages(document.text, document.paced_spans(), find_language(language)):
            yield (
                replace(item, tokens=self._lexicon.apply(item.tokens)) if isinstance(item, Passage) else item
            )


def _sentence_tokens(tokens: list[Token]) -> Iterator[list[Token]]:
    """A full stop that is still there ends a sentence: an abbreviation's has been taken away."""
    start = 0
    for end, token in enumerate(tokens, 1):
        marks = token.closing
        runs_on = end < len(tokens) and tokens[end].text[:1].islower() and marks[-1:] in ("”", ")", "…")
        ends = not set(marks).isdisjoint(SENTENCE_ENDS) and marks[-1] not in ",;:" and not runs_on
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
    for start, [*group] in groupby(said, lambda token: token.start):  # a formula's terms, or an alias's words
        written, sounds, words, rules, sources = text[start : group[-1].end], [], [], [], []
        for token in group:
            opening, closing = token.opening, token.closing
            sounds.append(opening + restressed((token.phonemes or "").rstrip(","), token.stress) + closing)
            # A word whose sounds were given is shown as it was written.
            shown = token.spoken.rstrip(", ") or (len(group) > 1 and token.text) or written
            words.append(opening + " ".join(shown.split()) + closing)
            rules.append(token.rule)
            sources.append(token.source)
        yield Word(written, start, " ".join(sounds), " ".join(words), _distinct(rules), _distinct(sources))


def _distinct(names: list[str]) -> str:
    return names[0] if len(names) == 1 else ", ".join(dict.fromkeys(filter(None, names)))
