"""Sums that are typed in plain text, where a dash is a minus and x may multiply."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sonant.speech.text.latex import terms
from sonant.speech.text.tokens import Token

_DASHES = ("-", "–")
_OPERAND = r"(?:[$€£]?[\d.,]*\d%?(?:[a-z]{1,2})?|[A-Za-zα-ω]|[½¼¾⅓⅔])[²³]?"
_OPERATOR = r"[-–+*/×÷·^=≠≈<>≤≥()√!]"
_TERM = re.compile(rf"(?:{_OPERAND}(?![A-Za-z\d.,])|[\d.]++[x×]\d|{_OPERATOR}|\d)++")
_SURE = re.compile(r"[\w)%²³!] ?(?:[=≠≈+*÷^] ?[-–(√$€£]* ?[\w.?]|× ?\d+ ?[-–])")
_ASKS = re.compile(r"(?i)\b(?:what is|what's|calculate|compute|solve|evaluate|simplify|how much is):?\Z")
_ANSWERS = re.compile(r"(?:is|equals|makes|gives|leaves) -?[\d.,]+\Z")
_MAX_TERM_CHARACTERS = 60


def with_operators(tokens: list[Token]) -> list[Token]:
    """The tokens, with each operator of a sum as one of its own."""
    if all(token.text.isalpha() and "-" not in token.trail for token in tokens):
        return tokens
    result: list[Token] = []
    done = 0
    for run in _runs(tokens):
        before = " ".join(token.text for token in tokens[max(0, done - 3) : done])
        done += len(run)
        after = " ".join(token.text for token in tokens[done : done + 2])
        result += _expanded(run) if _is_term(run[0]) and _is_sum(run, before, after) else run
    return result


def _runs(tokens: list[Token]) -> Iterator[list[Token]]:
    """Terms that follow one another with no comma between, and the words between such runs."""
    run: list[Token] = []
    was_term = False
    for token in tokens:
        is_term = _is_term(token)
        if run and (is_term != was_term or (is_term and re.search("[,;:]", run[-1].trail))):
            yield run
            run = []
        run.append(token)
        was_term = is_term
    if run:
        yield run


def _is_term(token: Token) -> bool:
    text = token.text
    if token.spoken or token.phonemes or token.sign or (len(text) > 1 and text.isalpha()):
        return False
    return len(text) < _MAX_TERM_CHARACTERS and bool(_TERM.fullmatch(text) or text in ("<=", ">="))


def _is_sum(run: list[Token], before: str, after: str) -> bool:
    written = " ".join(token.lead + token.text + token.trail for token in run)
    ends = re.fullmatch(r"\w ?[=≈] ?(\d{1,9})[-–](\d{1,9})\W*", written)
    if (ends and int(ends[1]) < int(ends[2])) or re.search(r"\b\d\d?/\d\d?/\d", written):
        return False  # n = 10-20 is a range
    is_asked = _ASKS.search(before) or (_ANSWERS.match(after) and not run[-1].trail)
    return bool(_SURE.search(written) or (is_asked and re.search(r"\d ?[-–/x*] ?\d", written)))


def _expanded(run: list[Token]) -> Iterator[Token]:
    for index, token in enumerate(run):
        is_last = index == len(run) - 1
        if token.lead.endswith(_DASHES):
            yield replace(token, text="-", sign="minus", lead=token.lead[:-1], trail="")
            token.lead = ""
        mark = token.trail.lstrip(")")[:1]
        name = (
            "" if is_last else "minus" if mark in _DASHES else {"!": "factorial", "*": "times"}.get(mark, "")
        )
        rest = token.trail.replace(mark, "", 1)
        token.trail = token.trail.partition(mark)[0] if name else token.trail
        is_between = (
            index > 0
            and not is_last
            and run[index + 1].text[0].isdigit()
            and run[index - 1].text[-1].isdigit()
        )
        if token.text in ("x", "×", "*", "/") and (is_between or token.text != "x"):
            token.sign = "divided by" if token.text == "/" else "times"
        elif token.text == "a" and (is_last or name or not run[index + 1].text[0].isalnum()):
            token.sign = "a"
        yield from _parts(token)
        if name:
            yield replace(token, text=mark, sign=name, lead="", trail=rest.lstrip(")"))


def _parts(token: Token) -> list[Token]:
    text = (
        re.sub(r"(?<=\d)x(?=\d)", "×", token.text).replace("–", "-").replace("²", "^2 ").replace("³", "^3 ")
    )
    if not token.sign and re.fullmatch(r"[\d.]+[xyn]", text):  # and not "three times"
        return [
            replace(token, text=text[:-1], trail=""),
            replace(token, text=text[-1], sign=text[-1], lead=""),
        ]
    if (
        token.sign
        or not re.search(rf".{_OPERATOR}|{_OPERATOR}.", token.text)
        or re.fullmatch(r"\d/\d+", text)
    ):
        return [token]
    text = re.sub(r"(?<![\d.])([1-3])/([2-8])(?![\d.])", r"\\frac\1\2", text)
    text = re.sub(r"(?<=\d)/(?=\d)", "÷", text).replace("$", r"\$").replace("·", "×")
    parts: list[Token] = []
    for term in terms(re.sub(r"\^(-\d+)", r"^{\1}", text)):
        if term.text not in "(),":
            parts.append(Token(term.text, token.start, token.end, sign=term.sign))
        elif parts and term.text != "(":
            parts[-1].trail = ","
    if not parts:
        return [token]
    is_nested = "(" in text or ")" in text
    parts[0].lead = token.lead.replace("(", "") if is_nested else token.lead
    parts[-1].trail = token.trail.replace(")", "") if is_nested else token.trail
    return parts
