"""Text that is still being written, released in stretches as soon as they are safe to speak."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

from sonant.speech.text.languages import find_language
from sonant.speech.text.normalizing.boundaries import ends_clause, ends_sentence
from sonant.speech.text.parsing.layout import BREAKS, Block, blocks
from sonant.speech.text.parsing.regions import CODE, FENCE, FORMULA, masked, regions
from sonant.speech.text.tokenizing.passages import block_tokens
from sonant.speech.text.tokenizing.tokens import Token

_MIN_CLAUSE_WORDS = 3  # a shorter one is over before the rest of its sentence can have come
_TAIL_CHARACTERS = 48
# Held text is looked through again as more comes. Past this length, only as often as keeps the work linear.
_FREE_CHARACTERS = 600
_LOOKS_PER_CHARACTER = 8

_WHOLE = re.compile(
    rf"""{CODE}[^{CODE}]*+{CODE} | {FORMULA}[^{FORMULA}]*+{FORMULA}
    | \[(?:[^\[\]\n]|\n(?!\s*\n)|\[[^\[\]]{{0,200}}+\]){{0,500}}+
      (?:\](?:\([^\[\]\n()]{{0,2000}}+(?:\)|\Z))? | (?:\[[^\[\]]{{0,200}}+)?\Z)
    | <[\w:-]{{1,40}}+\s++(?:[\w:-]{{1,40}}+=[^<>]{{0,4000}}+(?:>|\Z)|[\w:-]{{0,40}}+\Z)""",
    re.VERBOSE,
)
_LINE_END = re.compile(rf"[^{BREAKS}]*+(\s*+)")
_CODE_END = re.compile(rf"\s*+{FENCE}(\s*+)(?=\S)")
_GAP = re.compile(r"[.!?,;।][^\s\w.!?,;]{0,8}+(?:</\w++>)*+(\s++)")  # after the punctuation between two words
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")
_NUMERAL = re.compile(r"[IVXL]++(?:\.\)?|\))\s++")
_LINE_MARK = re.compile(r"[#>|+*=-]++(?:\s|\Z)|[>|]|[IVXL]++[.)]")
_WIDE_END = re.compile(r"[。！？]++[」』”）]*+\s*+(?=\w|[「『“（])")
_ANY_WORD = Token("x")  # stands for one that has not come yet. Before it, every abbreviation runs on.


class Stretches:
    """Feed it a reply in pieces of any size, and speak each stretch that comes out.

    The stretches add up to the text, and have the words that the whole text would have. The first may end
    at a clause, and the others end with a sentence or a line.
    """

    def __init__(self, language: str = "en-us") -> None:
        self._language = find_language(language)
        self._may_run_on = self._language.may_run_on
        self._reset()

    def _reset(self) -> None:
        self._parts: list[str] = []
        self._tail = ""
        self._length = self._credit = self._patience = 0
        self._is_first, self._is_due, self._is_mid_line = True, False, False
        self._awaited: re.Pattern[str] | None = None

    def feed(self, text: str) -> list[str]:
        """The stretches that this text completes: often none."""
        self._parts.append(text)
        self._length += len(text)
        self._credit += _LOOKS_PER_CHARACTER * len(text)
        recent = self._tail + text
        self._tail = recent[-_TAIL_CHARACTERS:]
        if self._awaited and not self._awaited.search(recent) and self._length < self._patience:
            return []
        self._awaited = None
        marks = r"[.!?,;\n\r。！？>]" if self._is_first else r"[.!?\n\r。！？>]"
        self._is_due = self._is_due or bool(
            re.search(r"[\s>\u3000-\uffff]", text) and re.search(marks, recent)
        )
        if not self._is_due or self._length > max(self._credit, _FREE_CHARACTERS):
            return []
        self._credit, self._is_due = max(0, self._credit - self._length), False
        return self._release("".join(self._parts))

    def finish(self) -> list[str]:
        """What is left. The next text that is fed starts a new reply."""
        rest = "".join(self._parts)
        self._reset()
        return [rest] if rest else []

    def _release(self, text: str) -> list[str]:
        cuts = [0]
        # In mid-line a numeral is no heading. It goes alone, so that it is not read as one.
        numeral = self._is_mid_line and _NUMERAL.match(text)
        for cut in [numeral.end()] if numeral else self._cuts(text):
            if cut > cuts[-1]:
                cuts.append(cut)
                self._is_first, self._is_mid_line = False, text[cut - 1] == " "
        self._parts, self._length = [text[cuts[-1] :]], len(text) - cuts[-1]
        return [text[start:end] for start, end in pairwise(cuts)]

    def _cuts(self, text: str) -> Iterator[int]:
        shown, found = masked(text), list(regions(text))
        opened = next((region for region in found if region.awaits), None)
        settled = opened.start if opened else len(text)
        if opened and len(text) - settled > 2 * _TAIL_CHARACTERS:
            self._awaited, self._patience = opened.awaits, 2 * len(text)
        spans = [(region.start, region.start + len(region.shown)) for region in found]
        is_fenced = shown.startswith(f"\n{FENCE}", settled)
        shown = shown[:settled] + "\n\n" * is_fenced
        wholes = [whole.span() for whole in _WHOLE.finditer(shown)]
        for cut in self._ends(shown, is_spaced=text[settled - 1 : settled].isspace()):
            if shown[cut : cut + 1] == FENCE or cut > settled:
                cut = min(cut - 1, settled)  # the mark has a line of its own, and that is not in the text
            is_open = bool(wholes) and wholes[-1][1] == len(shown) == cut
            if not (is_open or _is_inside(cut, spans) or _is_inside(cut, wholes)):
                yield cut

    def _ends(self, shown: str, *, is_spaced: bool) -> Iterator[int]:
        plain = self._language if self._language.is_spaced else replace(self._language, is_spaced=True)
        for block, following in pairwise(chain(blocks(shown), [None])):
            if not block:
                continue
            tokens = [token for token in block_tokens(shown, block, plain) if isinstance(token, Token)]
            is_labelled = bool(tokens) and bool(re.fullmatch("[IVXL]+", tokens[0].text))
            if block.kind not in ("heading", "row", "code"):
                if not self._language.is_spaced:
                    yield from (end.end() for end in _WIDE_END.finditer(shown, block.start, block.end))
                yield from self._sentence_ends(shown, tokens[is_labelled:], following, is_spaced)
            if len(tokens) > is_labelled and (end := _block_end(shown, block, following)):
                yield end

    def _sentence_ends(
        self, shown: str, tokens: list[Token], next_block: Block | None, is_spaced: bool
    ) -> Iterator[int]:
        is_quoted = False
        for count, (last, following) in enumerate(pairwise([*tokens, None]), 1):
            if not last or not (following or (is_spaced and not next_block)):
                return
            is_quoted = is_quoted or (bool(last.lead) and "“" in last.opening)
            gap = last.trail and _GAP.search(shown, last.end, following.start if following else len(shown))
            if not gap or _LINE_MARK.match(shown, gap.end()) or (not following and gap[1][-1] != " "):
                continue
            is_whole = following and re.search(r"\s", shown[following.end : following.end + _TAIL_CHARACTERS])
            is_early = self._is_first and count >= _MIN_CLAUSE_WORDS and not is_quoted
            if ends_sentence(last, following if following and is_whole else _ANY_WORD, self._may_run_on):
                # "Why?" she asked is one sentence.
                if last.closing[-1] not in "”)" or (following and not following.text[:1].islower()):
                    yield gap.end()
            elif following and is_whole and is_early and ends_clause(last, following):
                yield gap.end()


def _block_end(shown: str, block: Block, following: Block | None) -> int | None:
    """Where the next line starts, once it is sure that the block does not run on into it."""
    line_end = (_CODE_END if block.kind == "code" else _LINE_END).match(shown, block.end)
    if not line_end or not line_end[1]:
        return None
    has_word = following and re.search(r"\S\s", shown[following.start : following.start + _TAIL_CHARACTERS])
    is_alone = block.kind in ("heading", "row", "code") and following
    return line_end.end() if has_word or is_alone or _BLANK_LINE.search(line_end[1]) else None


def _is_inside(position: int, spans: list[tuple[int, int]]) -> bool:
    index = bisect_right(spans, (position, 0))
    return index > 0 and position < spans[index - 1][1]
