"""The one driver of every language's rules."""

import re

from sonant.speech.text.characters import FRACTIONS
from sonant.speech.text.normalizing.boundaries import contexts
from sonant.speech.text.normalizing.rules import Expansion, Place, Wording
from sonant.speech.text.normalizing.say_as import say_value
from sonant.speech.text.tokenizing.tokens import Token

DIGIT = re.compile(rf"[\d{FRACTIONS}]")


def normalize(tokens: list[Token], language: Wording) -> list[Token]:
    result: list[Token] = []
    for context in contexts(tokens, language):
        row, kept, index = list(language.retokenize(context)), [], 0
        while index < len(row):
            kept.append(index)
            index += 1 if row[index].is_said else _read(row, index, language)
        result += [row[index] for index in kept]
    return result


def expand(at: Place, text: str | None = None) -> Expansion:
    """The result of the first rule that answers. A rule passes `text` to have a part of its token read."""
    if text is not None:
        at = at.holding(at[0]._replace(text=text))
    text, language = at[0].text, at.language
    for rule in language.number_rules if DIGIT.search(text) else language.word_rules:
        if (found := rule.pattern.fullmatch(text)) and (said := rule.expand(found, at)):
            return said
    return Expansion("")


def _stated(at: Place) -> Expansion | None:
    """The words for a token whose kind the writer gave. If the language has none, the rules read its text."""
    if not (said := at[0].value and say_value(at[0].value, at)):
        return None
    name = f"say-as.{type(at[0].value).__name__.lower()}"
    return Expansion(said, rule=name) if isinstance(said, str) else said._replace(rule=name)


def _read(row: list[Token], index: int, language: Wording) -> int:
    """Give `row[index]` its words, and return how many tokens they say."""
    at = Place(row, index, language)
    said = _stated(at) or expand(at)
    if said.joined or said.following:
        for end in range(index + 1, index + 1 + said.joined + len(said.following)):
            if row[end].is_settled:  # the lexicon and say-as are never overruled
                at = Place(row[:end], index, language)
                said = _stated(at) or expand(at)
                break
    _apply(language.adjust(said, at), row, index)
    return 1 + said.joined


def _apply(said: Expansion, row: list[Token], index: int) -> None:
    token, end = row[index], index + said.joined
    words = " ".join(said.words.split())
    trail = "," if said.pause_after else row[end].trail.removeprefix(said.trail)
    if said.joined:  # the later tokens are still context for the next rule
        row[end] = row[end]._replace(trail=trail)
    row[index] = token._replace(
        end=row[end].end,
        lead="".join(token.lead.rsplit(said.lead, 1)) if said.lead else token.lead,
        trail=trail,
        spoken=words,
        rule=said.rule if words != token.text or trail != token.trail or token.value else "",
    )
    if said.gap or said.pause_before:
        gap = "," if said.pause_before else row[index - 1].trail.removeprefix(said.gap)
        row[index - 1] = row[index - 1]._replace(trail=gap)
    for step, part in enumerate(said.following, 1):
        _apply(part._replace(rule=said.rule), row, end + step)
