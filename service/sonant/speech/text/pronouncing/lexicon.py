"""A user's own pronunciations."""

import re
from collections.abc import Mapping
from pathlib import Path

from sonant.errors import InvalidInput, LimitExceeded, NotFound
from sonant.files.text import decode_text
from sonant.jobs import Step, Stepwise
from sonant.limits import MAX_LEXICON_ENTRIES, MAX_LEXICON_ENTRY_CHARACTERS
from sonant.speech.text.parsing.inline import prose_spans
from sonant.speech.text.pronouncing.alphabet import checked_phonemes, looks_like_phonemes, possessive_ending
from sonant.speech.text.tokenizing.runs import Run, runs
from sonant.speech.text.tokenizing.tokens import Token, split

_ENTRIES_PER_STEP = 50

_Key = tuple[str, ...]


def read_lexicon(path: str | Path) -> dict[str, str]:
    """Words and their pronunciations, from lines of `word<TAB>pronunciation`."""
    try:
        text = decode_text(Path(path).read_bytes(), str(path))
    except FileNotFoundError:
        raise NotFound(f"There is no lexicon at {path}.") from None
    entries = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or re.match(r"#(?!\w+\t)", line):
            continue
        if any(cell.startswith('"') and cell.count('"') % 2 for cell in line.split("\t")):
            raise InvalidInput(
                f"{path}, line {number}: a quoted cell has no end. Keep each entry on one line."
            )
        # Editors turn tabs into spaces, and spreadsheets add quotes and empty columns.
        cells = [bare for cell in line.split("\t") if (bare := cell.strip().strip('"'))]
        if len(cells) == 1:
            cells = re.split(r" {2,}| (?=/)", cells[0], maxsplit=1)
        if len(cells) == 1 and len(cells[0].split()) == 2:
            cells = cells[0].split()
        if len(cells) != 2:
            raise InvalidInput(f"{path}, line {number}: write a word, a tab, then its pronunciation.")
        try:
            _entry(*cells)
        except InvalidInput as error:
            raise InvalidInput(f"{path}, line {number}: {error}") from None
        entries[cells[0]] = cells[1]
    return entries


class Lexicon:
    """An entry is a word or a phrase. It matches in any case, unless it is all in capitals."""

    def __init__(self, entries: Mapping[str, str], under: "Lexicon | None" = None) -> None:
        """`under` has the entries that count where these have none."""
        self._entries: dict[_Key, Token] = {}
        self._exact: set[_Key] = set()  # the keys as they were written, which come before lowered ones
        self._longest: dict[str, int] = {}  # by a phrase's first word
        self._under = under
        for written, pronunciation in entries.items():
            self._add(*_entry(written, pronunciation))

    def _add(self, key: _Key, said: Token) -> None:
        if not "".join(key).isupper() and _lowered(key) not in self._exact:
            self._entries[_lowered(key)] = said
        self._entries[key] = said
        self._exact.add(key)
        self._longest[key[0].lower()] = max(len(key), self._longest.get(key[0].lower(), 1))

    def extended(self, entries: Mapping[str, str]) -> Stepwise["Lexicon"]:
        """The steps that make a lexicon with a request's own entries, which come first."""
        if len(entries) > MAX_LEXICON_ENTRIES:
            raise LimitExceeded(
                f"The lexicon has {len(entries):,} entries, and the limit is {MAX_LEXICON_ENTRIES:,}. "
                "Send only the words of this text, or give the file as SONANT_LEXICON."
            )
        lexicon = Lexicon({}, self)
        for count, (written, pronunciation) in enumerate(entries.items(), 1):
            if not (isinstance(written, str) and isinstance(pronunciation, str)):
                raise InvalidInput("A lexicon maps words to other spellings or to /phonemes/, all as text.")
            if max(len(written), len(pronunciation)) > MAX_LEXICON_ENTRY_CHARACTERS:
                raise LimitExceeded(
                    f"The lexicon's entry {written[:60]!r} is too long. A word and its pronunciation "
                    f"have at most {MAX_LEXICON_ENTRY_CHARACTERS} characters each."
                )
            lexicon._add(*_entry(written, pronunciation))
            if count % _ENTRIES_PER_STEP == 0:
                yield Step()
        return lexicon if entries else self

    def apply(self, tokens: list[Token]) -> list[Token]:
        """The tokens, with each entry's made one and given its `spoken` or `phonemes`."""
        if not self._entries:
            return tokens
        tokens = [part for token in tokens for part in self._parts(token)]
        result, index = [], 0
        while index < len(tokens):
            for count in range(min(self._reach(tokens[index].lower), len(tokens) - index), 0, -1):
                if token := self._match(tokens[index : index + count]):
                    break
            result.append(token or tokens[index])
            index += count
        return result

    def _reach(self, first: str) -> int:
        return max(self._longest.get(first, 1), self._under._reach(first) if self._under else 1)

    def _find(self, key: _Key) -> Token | None:
        own = self._entries.get(key) or self._entries.get(_lowered(key))
        return own or (self._under._find(key) if self._under else None)

    def _match(self, phrase: list[Token]) -> Token | None:
        *inner, last = phrase
        if any(token.trail.strip(".") for token in inner) or any(t.value or not t.text for t in phrase):
            return None
        start = tuple(token.text for token in inner)
        said = self._find((*start, last.text))
        if not said and last.text.endswith("'s") and (said := self._find((*start, last.text[:-2]))):
            phonemes = said.phonemes and said.phonemes + possessive_ending(said.phonemes)
            said = said._replace(spoken=said.spoken and f"{said.spoken}'s", phonemes=phonemes)
        return said and phrase[0]._replace(
            end=last.end,
            trail=last.trail,
            spoken=said.spoken,
            phonemes=said.phonemes,
            rule="lexicon" if said.spoken else "",
            source="lexicon" if said.phonemes else "",
        )

    def _parts(self, token: Token) -> list[Token]:
        """Kokoro-based as two words, if one of them has an entry and the whole has none."""
        parts = list(re.finditer(r"[^-/]+", token.text))
        is_as_written = len(token.text) == token.end - token.start and not token.value
        if (
            not is_as_written
            or self._find((token.text,))
            or not any(self._find((part[0],)) for part in parts)
        ):
            return [token]
        tokens = [Token(part[0], token.start + part.start(), token.start + part.end()) for part in parts]
        tokens[0] = tokens[0]._replace(lead=token.lead)
        tokens[-1] = tokens[-1]._replace(trail=token.trail)
        return tokens


def _lowered(key: _Key) -> _Key:
    return tuple(word.lower() for word in key)


def _words(text: str) -> _Key:
    plain = (run for run in runs(prose_spans(text, 0, len(text))) if isinstance(run, Run))
    return tuple(token.text for run in plain for token in split(run) if token.text)


def _entry(written: str, pronunciation: str) -> tuple[_Key, Token]:
    key, respelling = _words(written), " ".join(_words(pronunciation))
    if not key:
        raise InvalidInput(f"The lexicon's entry {written[:60]!r} has no word in it.")
    if re.search("[ˈˌ]", written):
        raise InvalidInput(f"{written[:60]!r} is a pronunciation. Put the word first, then how it is said.")
    if pronunciation.startswith("/") or looks_like_phonemes(pronunciation) or not respelling:
        return key, Token("", phonemes=checked_phonemes(pronunciation.strip("/"), written))
    return key, Token("", spoken=respelling)
