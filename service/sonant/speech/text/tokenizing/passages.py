"""Text to passages: lists of tokens that are long enough to give each word its context, and no longer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sonant.speech.text.characters import ROMAN, roman_value
from sonant.speech.text.languages import Language
from sonant.speech.text.parsing.layout import Block, blocks
from sonant.speech.text.parsing.markup import Run, runs
from sonant.speech.text.pronouncing.alphabet import possessive_ending
from sonant.speech.text.sentence import Pause
from sonant.speech.text.tokenizing.tokens import Token

_USUAL_CHARACTERS = 300
_MAX_CHARACTERS = 4000
_MAX_HEADING_CHARACTERS = 80
_PLAIN_WORD = re.compile(r"[^\W\dA-Z]{7,}")  # too long to be an abbreviation
_LEADING_DIGITS = re.compile(r"[^\w\s]?\d{1,3}(?:\s\d{3})*")
_DIGIT_GROUP = re.compile(r"\d{3}(?:[.,]\d+)?(?:\W|e|\.?[ºª]|[a-z]m[²³]?)?")


@dataclass(frozen=True, slots=True)
class Passage:
    tokens: list[Token]
    ends_paragraph: bool = False


def passages(text: str, language: Language) -> Iterator[Passage | Pause]:
    """`text` has been `masked`."""
    last = len(text.rstrip())
    for block in blocks(text):
        tokens: list[Token] = []
        for token in block_tokens(text, block, language):
            if isinstance(token, Pause):
                yield Passage(tokens)
                yield token
                tokens = []
            elif tokens and _is_digit_group(text, tokens[-1], token, language):
                tokens[-1] = tokens[-1].joined(token)
            else:
                if tokens and _is_full(tokens, token):
                    yield Passage(tokens)
                    tokens = []
                tokens.append(token)
        if tokens and tokens[0].start - block.start < 4:
            tokens[0] = _read_numeral(tokens, block, is_last=block.end >= last)
        if tokens:
            tokens[-1] = tokens[-1]._replace(trail=tokens[-1].trail.replace("|", ""))
            # A heading or an item is said as a sentence.
            if block.end < last and not set(tokens[-1].closing) & set(".!?…:;,—"):
                tokens[-1] = tokens[-1]._replace(trail=tokens[-1].trail + ".")
        yield Passage(tokens, block.ends_paragraph)


def _read_numeral(tokens: list[Token], block: Block, *, is_last: bool) -> Token:
    """A Roman numeral that is a heading, or leads one, is only a number."""
    first, following = tokens[0], tokens[1:2]
    if first.text.strip("IVXL") or not first.text or not re.fullmatch(ROMAN, first.text):
        return first
    if first.lead.strip("*_") or first.sign or block.kind in ("row", "code"):
        return first
    if following:
        is_title = block.end - block.start < _MAX_HEADING_CHARACTERS and not tokens[-1].closing
        is_label = first.trail.strip("*_") in (".", ")", ".)") and following[0].trail != "."
        if is_label and (len(first.text) > 1 or is_title or block.kind == "heading"):
            return first._replace(text=str(roman_value(first.text)), trail=":")
    elif first.closing in ("", ".") and (block.kind == "heading" or (block.ends_paragraph and not is_last)):
        return first._replace(text=str(roman_value(first.text)))
    return first


def block_tokens(text: str, block: Block, language: Language) -> Iterator[Token | Pause]:
    """The block's tokens, with stray punctuation given to the word that it belongs to."""
    held: Token | None = None
    lead = ""
    is_label = block.kind == "numbered"
    for run in runs(text, block.start, block.end, is_code=block.kind == "code"):
        if isinstance(run, Pause):
            if held:
                yield held
            yield run
            held = None
            continue
        if held and held.phonemes and run.spans[0][0] > held.end and _is_possessive(run):
            held = held._replace(
                phonemes=held.phonemes + possessive_ending(held.phonemes), trail=run.text[2:]
            )
            continue
        for token in language.tokenize(run):
            if token.text or token.phonemes:
                if held:
                    yield held
                held, lead = token._replace(lead=lead + token.lead) if lead else token, ""
                if is_label:
                    held, is_label = held._replace(lead="", trail=":"), False
            elif held is None or not token.trail.strip("“([{¿¡▲▼"):
                lead = (lead + token.trail)[-8:]
            else:
                held = held._replace(trail=(held.trail + token.trail)[:16])
    if held:
        yield held


def _is_possessive(run: Run) -> bool:
    return run.text.startswith("'s") and not run.text[2:3].isalnum()


def _is_digit_group(text: str, number: Token, group: Token, language: Language) -> bool:
    """Whether the space in 10 000 only groups its digits."""
    if number.trail or group.lead or not (_DIGIT_GROUP.fullmatch(group.text) and len(number.text) < 16):
        return False
    is_grouped = text[number.end : group.start] in ("\xa0", "\u202f", "\u2009") or group.text.startswith(
        "000"
    )
    written = text[number.start : number.end].replace("−", "-")
    is_phone = number.text.startswith(("+", "0"))
    return (
        (is_grouped or language.groups_digits_by_spaces)
        and not is_phone
        and bool(_LEADING_DIGITS.fullmatch(written))
    )


def _is_full(tokens: list[Token], following: Token) -> bool:
    """A passage ends where a sentence surely does, if there is such a place."""
    last = tokens[-1]
    length = last.end - tokens[0].start
    if length < _USUAL_CHARACTERS or last.trail != ".":
        return length >= _MAX_CHARACTERS
    is_word = bool(_PLAIN_WORD.fullmatch(last.text) or last.phonemes)
    return length >= _MAX_CHARACTERS or (is_word and not following.text[:1].islower())
