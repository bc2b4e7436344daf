"""Spans to passages: lists of tokens that are long enough to give each word its context, and no longer."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Never

from sonant.jobs import Step
from sonant.speech.text.characters import ROMAN, roman_value
from sonant.speech.text.languages import Language, find_language
from sonant.speech.text.pronouncing.alphabet import possessive_ending
from sonant.speech.text.punctuation import ENDS
from sonant.speech.text.sentence import Pause
from sonant.speech.text.spans import Boundary, SayAs, Span, Voice
from sonant.speech.text.tokenizing.runs import Run, runs
from sonant.speech.text.tokenizing.tokens import Token
from sonant.speech.text.values import Cardinal, Characters, Money

_USUAL_CHARACTERS = 300
_MAX_CHARACTERS = 4000
_MAX_HEADING_CHARACTERS = 80
_PLAIN_WORD = re.compile(r"[^\W\dA-Z]{7,}")  # too long to be an abbreviation
_LEADING_DIGITS = re.compile(r"[^\w\s]?\d{1,3}(?:\s\d{3})*")
_DIGIT_GROUP = re.compile(r"\d{3}(?:[.,]\d+)?(?:\W|e|\.?[ºª]|[a-z]m[²³]?)?")
_UNMARKED_END = Boundary(ends_text=True)


@dataclass(frozen=True, slots=True)
class Passage:
    tokens: list[Token]
    language: Language
    ends_paragraph: bool = False


def passages(
    text: str, spans: Iterable[Span | Step[Never]], language: Language
) -> Iterator[Passage | Pause | Voice | Step[Never]]:
    """`language` is the one in which the spans of `text` start."""
    held: list[Token] = []
    starts_block = True
    size = 0  # of the held tokens' own text, which for an alias is not that of the characters it stands for
    for item in tokens(spans, language):
        if isinstance(item, Step):
            yield item
        elif not isinstance(item, Token):
            if held and isinstance(item, Pause):
                yield Passage(held, language)
            elif held:
                yield _ended(
                    held, language, item if isinstance(item, Boundary) else _UNMARKED_END, starts_block
                )
            held, starts_block = [], not isinstance(item, Pause)
            if isinstance(item, Voice):
                language = find_language(item.language)
            if not isinstance(item, Boundary):
                yield item
        elif held and _is_digit_group(text, held[-1], item, language):
            held[-1] = held[-1].joined(item)
        else:
            if held and (size >= _MAX_CHARACTERS or _is_full(held, item)):
                yield Passage(held, language)
                held, starts_block = [], False
            size = (size if held else 0) + len(item.text) + 1
            held.append(item)
    if held:
        yield _ended(held, language, _UNMARKED_END, starts_block)


def tokens(
    spans: Iterable[Span | Step[Never]], language: Language
) -> Iterator[Token | Pause | Voice | Boundary | Step[Never]]:
    """Stray punctuation is given to the word that it belongs to, even across a change of voice."""
    held: Token | None = None
    voice: Voice | None = None  # it waits for its first word
    lead = ""
    for run in runs(spans):
        found: Iterable[Token] = ()
        if isinstance(run, Run):
            if held and (held.phonemes or isinstance(held.value, Characters)) and _is_possessive(run, held):
                held = _possessive(held)._replace(trail=run.text[2:])
            else:
                found = language.tokenize(run)
        elif isinstance(run, SayAs):
            found = [Token(run.text, run.start, run.end, value=run.value)]
            if held and _is_currency_sign(held) and isinstance(run.value, Cardinal):
                money = Money(str(run.value.number), held.text)
                held, found = held.joined(*found)._replace(value=money), ()
        elif isinstance(run, Voice):
            voice, language = run, find_language(run.language)
        elif isinstance(run, Step):
            yield run
        else:
            yield from filter(None, (held, run))
            held, lead = None, lead if isinstance(run, Pause) else ""
        for token in found:
            if token.text or token.phonemes:
                if held:
                    yield held
                if voice:
                    yield voice
                held, voice, lead = token._replace(lead=lead + token.lead) if lead else token, None, ""
            elif held is None or not token.trail.strip("“([{¿¡▲▼"):
                lead = (lead + token.trail)[-8:]
            else:
                held = held._replace(trail=(held.trail + token.trail)[:16])
    if held:
        yield held


def _ended(held: list[Token], language: Language, end: Boundary, starts_block: bool) -> Passage:
    """The last passage of a block. A heading or an item is said as a sentence."""
    if starts_block:
        held[0] = _with_numeral_read(held, end)
    last = held[-1]._replace(trail=held[-1].trail.replace("|", ""))
    needs_stop = not end.ends_text and set(last.closing).isdisjoint(ENDS)
    return Passage(
        [*held[:-1], last._replace(trail=last.trail + "." * needs_stop)], language, end.ends_paragraph
    )


def _with_numeral_read(held: list[Token], end: Boundary) -> Token:
    """The first token. A Roman numeral that is a heading, or leads one, is only a number."""
    first, following = held[0], held[1:2]
    if first.text.strip("IVXL") or not first.text or not re.fullmatch(ROMAN, first.text):
        return first
    if first.lead.strip("*_") or first.sign or first.value or end.kind in ("row", "code"):
        return first
    if following:
        is_title = held[-1].end - first.start < _MAX_HEADING_CHARACTERS and not held[-1].closing
        is_label = first.trail.strip("*_") in (".", ")", ".)") and following[0].trail != "."
        if is_label and (len(first.text) > 1 or is_title or end.kind == "heading"):
            return first._replace(text=str(roman_value(first.text)), trail=":")
    elif first.closing in ("", ".") and (end.kind == "heading" or (end.ends_paragraph and not end.ends_text)):
        return first._replace(text=str(roman_value(first.text)))
    return first


def _is_possessive(run: Run, word: Token) -> bool:
    """Whether the run is an 's that markup has set apart from its word."""
    return run.text.startswith("'s") and not run.text[2:3].isalnum() and run.spans[0][0] > word.end


def _possessive(word: Token) -> Token:
    if word.phonemes:
        return word._replace(phonemes=word.phonemes + possessive_ending(word.phonemes))
    return word._replace(text=word.text.removesuffix("'s") + "'s")


def _is_currency_sign(token: Token) -> bool:
    return len(token.text) == 1 and unicodedata.category(token.text) == "Sc" and not token.trail


def _is_digit_group(text: str, number: Token, group: Token, language: Language) -> bool:
    """Whether the space in 10 000 only groups its digits."""
    if number.trail or group.lead or not (_DIGIT_GROUP.fullmatch(group.text) and len(number.text) < 16):
        return False
    is_thin = text[number.end : group.start] in ("\xa0", "\u202f", "\u2009")
    is_grouped = is_thin or group.text.startswith("000") or language.groups_digits_by_spaces
    is_whole = number.text.startswith(("+", "0")) or number.value or group.value  # as a phone's number is
    written = text[number.start : number.end].replace("−", "-")
    return is_grouped and not is_whole and bool(_LEADING_DIGITS.fullmatch(written))


def _is_full(held: list[Token], following: Token) -> bool:
    """A passage ends where a sentence surely does, if there is such a place."""
    last = held[-1]
    length = last.end - held[0].start
    if length >= _MAX_CHARACTERS:
        return True
    if length < _USUAL_CHARACTERS or last.trail != ".":
        return False
    return bool(_PLAIN_WORD.fullmatch(last.text) or last.phonemes) and not following.text[:1].islower()
