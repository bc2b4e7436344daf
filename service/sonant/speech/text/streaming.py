"""Text that is still being written, released in stretches as soon as they are safe to speak."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

from sonant.speech.text.languages import find_language
from sonant.speech.text.normalizing.boundaries import ends_clause, ends_sentence
from sonant.speech.text.parsing import thoughts
from sonant.speech.text.parsing.documents import block_spans
from sonant.speech.text.parsing.inline import markdown_spans, prose_spans
from sonant.speech.text.parsing.layout import BREAKS, TextBlock, blocks
from sonant.speech.text.parsing.marks import MarkReader
from sonant.speech.text.parsing.regions import CODE, FENCE, FORMULA, Region, masked_parts, regions
from sonant.speech.text.punctuation import CLOSERS, OPENERS, one_of, wide, written
from sonant.speech.text.tokenizing.passages import tokens
from sonant.speech.text.tokenizing.tokens import Token

_MIN_CLAUSE_WORDS = 3  # a shorter one is over before the rest of its sentence can have come
_TAIL_CHARACTERS = 48
# Held text is looked through again as more comes. Past this length, only as often as keeps the work linear.
_FREE_CHARACTERS = 600
_LOOKS_PER_CHARACTER = 8
_WINDOW_CHARACTERS = 8000  # the most that one look takes in. A longer sentence is cut at a space.
_THOUGHT_CHARACTERS = 40_000  # the most that is held back in case it is a thought

_WHOLE = re.compile(
    rf"""{CODE}[^{CODE}]*+{CODE} | {FORMULA}[^{FORMULA}]*+{FORMULA}
    | \[(?:[^\[\]\n]|\n(?!\s*\n)|\[[^\[\]]{{0,200}}+\]){{0,500}}+
      (?:\](?:\([^\[\]\n()]{{0,2000}}+(?:\)|\Z))? | (?:\[[^\[\]]{{0,200}}+)?\Z)
    | <[\w:-]{{1,40}}+\s++(?:[\w:-]{{1,40}}+=[^<>]{{0,4000}}+(?:>|\Z)|[\w:-]{{0,40}}+\Z)""",
    re.VERBOSE,
)
_STOPS, _BREATHS = written(".!?"), written(",;")
_MAY_END = re.compile(one_of(_STOPS + "\n\r>"))
_MAY_END_FIRST = re.compile(one_of(_STOPS + _BREATHS + "\n\r>"))
# The space after the punctuation between two words
_GAP = re.compile(rf"{one_of(_STOPS + _BREATHS)}[^\s\w{_STOPS}{_BREATHS}]{{0,8}}+(?:</\w++>)*+(\s++)")
_WIDE_END = re.compile(rf"[{wide(_STOPS)}]++[{wide(CLOSERS)}”]*+\s*+(?=[\w{wide(OPENERS)}“])")
_LINE_END = re.compile(rf"[^{BREAKS}]*+(\s*+)")
_CODE_END = re.compile(rf"\s*+{FENCE}(\s*+)(?=\S)")
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")
_NUMERAL = re.compile(r"[IVXL]++(?:\.\)?|\))\s++")
_LINE_MARK = re.compile(r"[#>|+*=-]++(?:\s|\Z)|[>|]|[IVXL]++[.)]")
_EMOJI = "[\u200d\ufe0f\u2600-\u27bf\u2b50\U0001f000-\U0001faff]"
# Only closers and emoji may follow it. Any other sign may open something, as < does a thought.
_LAST_MARK = re.compile(
    rf"""({one_of(_STOPS + written("…:"))}++)
    ((?:\s?(?:»|{_EMOJI}) | {one_of(CLOSERS + "*_]")} | </\w++>)*+\s*+)\Z""",
    re.VERBOSE,
)
# A stop or a colon straight after one of these may be inside a number or an address. A price is whole.
_MAY_GO_ON = re.compile(r"(?:\A(?![$€£][\d,]++\.\d\d\Z).*\d|\b(?:www|https?)|(?:@|://)[\w-]++)\Z")
_ADDRESS = re.compile(r"\w\.\w++/")
_SIGN_OF_UNIT = re.compile(r"(?:%|°[CF]?)\Z")  # unlike "ft.", it has no stop of its own
# These can be abbreviations, but far more often end a sentence, as in "One sec." and "Let me sign you in."
_SELDOM_SHORT = {"OK", "Ok", "ok", "Ah", "am", "in", "info", "min", "sec", "sun", "temp"}
_HALF_TAG = re.compile(r"(?:<\|channel\|?>\w*+|<details\s[^<>]*+|<(?!\d)[\w|/!:-]*+|◁\w*+|\[[\w:.]*+)\Z")
_ANY_WORD = Token("x")  # stands for one that has not come yet. Before it, every abbreviation runs on.


class Stretches:
    """Feed it a reply in pieces of any size, and speak each stretch that comes out.

    The stretches add up to the text, and have the words that the whole text would have. The first may end
    at a clause, and the others end with a sentence or a line. Without `markup`, it waits for no closing tag,
    bracket or fence.
    """

    def __init__(self, language: str = "en-us", *, markup: bool = True) -> None:
        self._language, self._markup = find_language(language), markup
        self._read = partial(markdown_spans, marks=MarkReader(None, None)) if markup else prose_spans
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
        has_mark = (_MAY_END_FIRST if self._is_first else _MAY_END).search(recent)
        self._is_due |= bool(has_mark and re.search(r"[\s>\u3000-\uffff]", text))
        is_due = self._is_due or self._length > _WINDOW_CHARACTERS
        if not is_due or self._length > max(self._credit, _FREE_CHARACTERS):
            return []
        self._credit, self._is_due = max(0, self._credit - self._length), False
        held = "".join(self._parts)
        if self._may_be_thought(held):
            self.await_thought_end()
            return []
        return list(self._release(held))

    def settle(self) -> list[str]:
        """What can be released now that the writer has paused: also a sentence that no word follows."""
        held = "".join(self._parts)
        if self._may_be_thought(held):
            return []
        stretches = list(self._release(held))
        held = "".join(self._parts)
        # One more stop shows that the sign of a price opened no formula.
        _, settled, shown, _ = self._look(held + ". " * held.rpartition("$")[2][:1].isdigit())
        end = min(settled, self._before_half_tag(held))
        is_finished = end < _WINDOW_CHARACTERS and self._is_finished(shown[:end])
        return stretches + self._take(held, end if is_finished else 0)

    def flush(self) -> list[str]:
        """All that is held, up to a thought or a block of code that is still open, or half a tag."""
        held = "".join(self._parts)
        starts = (each.start for each in (regions(held) if self._markup else ()) if each.is_open_block)
        return self._take(held, next(starts, self._before_half_tag(held)))

    def await_thought_end(self) -> None:
        """Release nothing until a thought's closer comes, since all before it may be that thought."""
        self._awaited, self._patience = thoughts.closers(), _THOUGHT_CHARACTERS

    def finish(self) -> list[str]:
        """What is left. The next text that is fed starts a new reply."""
        rest = "".join(self._parts)
        self._reset()
        return [rest] if rest else []

    def _may_be_thought(self, held: str) -> bool:
        is_early = self._markup and self._is_first and len(held) < _THOUGHT_CHARACTERS
        return is_early and thoughts.opens_like_a_thought(held) and not thoughts.closers().search(held)

    def _before_half_tag(self, held: str) -> int:
        half = self._markup and _HALF_TAG.search(held, max(0, len(held) - _FREE_CHARACTERS))
        return half.start() if half else len(held)

    def _take(self, held: str, end: int) -> list[str]:
        if not held[:end].strip():
            return []
        self._parts, self._length, self._awaited = [held[end:]], len(held) - end, None
        self._is_first, self._is_mid_line = False, held[end - 1] == " "
        return [held[:end]]

    def _is_finished(self, shown: str) -> bool:
        """Whether the text ends as a sentence does, and as no abbreviation, number or address does."""
        text = shown.rstrip()
        if not (mark := _LAST_MARK.search(text[-_TAIL_CHARACTERS:])):
            return False
        found = list(filter(None, blocks(shown, 0, len(shown), markup=self._markup)))
        words = self._words(shown, found[-1]) if found else []
        if not words or _NUMERAL.fullmatch(shown[found[-1].start :] + " "):
            return False
        last = words[-1]
        if text == shown and not mark[2]:
            starts_word = text[-2:] == " ."  # as in .5 and .NET
            is_address = mark[1] == "?" and _ADDRESS.search(last.text)
            if starts_word or is_address or (mark[1] in ".:" and _MAY_GO_ON.search(last.text)):
                return False
        if mark[1] == ":":
            return len(words) >= _MIN_CLAUSE_WORDS and found[-1].kind != "numbered"
        follows_number = len(words) > 1 and words[-2].text[-1:].isdigit()
        is_word = self._language.is_english and last.text in _SELDOM_SHORT and not follows_number
        if mark[1] not in ".!" or is_word or _SIGN_OF_UNIT.search(last.text):
            return True
        bare = last._replace(trail=re.sub(_EMOJI, "", last.trail))
        return ends_sentence(bare, _ANY_WORD, self._language.may_run_on)

    def _release(self, text: str) -> Iterator[str]:
        has_more = True
        while has_more:
            done = 0
            # In mid-line a numeral is no heading. It goes alone, so that it is not read as one.
            numeral = self._is_mid_line and _NUMERAL.match(text)
            for cut in [numeral.end()] if numeral else self._cuts(text):
                if cut > done:
                    yield text[done:cut]
                    done, self._is_first, self._is_mid_line = cut, False, text[cut - 1] == " "
            has_more, text = bool(done) and len(text) > _WINDOW_CHARACTERS, text[done:]
        self._parts, self._length = [text], len(text)

    def _look(self, text: str) -> tuple[list[Region], int, str, list[tuple[int, int]]]:
        """The first window's regions, how much of it is settled, its masked copy, and what is never cut."""
        found = list(_first_regions(text)) if self._markup else []
        unsettled = _unsettled(found)
        settled = unsettled.start if unsettled else min(len(text), _WINDOW_CHARACTERS)
        shown = "".join(masked_parts(text[:settled])) if self._markup else text[:settled]
        wholes = [whole.span() for whole in _WHOLE.finditer(shown)] if self._markup else []
        if wholes and wholes[-1][1] == settled and shown[wholes[-1][0]] in "[<":  # it may be unfinished
            settled = wholes[-1][0]
        return found, settled, shown, wholes

    def _cuts(self, text: str) -> Iterator[int]:
        """The safe places in the first window of the text, or else a place that gets past the window."""
        found, settled, shown, wholes = self._look(text)
        spans = [(region.start, region.end) for region in found]
        pairs = [range(region.start + 1, region.closer_end) for region in found if region.closer_end]
        unsettled = _unsettled(found)
        is_fenced = unsettled and settled == unsettled.start and unsettled.shown.startswith(f"\n{FENCE}")
        shown, is_cut = shown[:settled] + "\n\n" * bool(is_fenced), False
        for cut in self._ends(shown, is_spaced=text[settled - 1 : settled].isspace()):
            if shown[cut : cut + 1] == FENCE or cut > settled:
                cut = min(cut - 1, settled)  # the mark has a line of its own, and that is not in the text
            if cut and not (
                _is_inside(cut, spans) or _is_inside(cut, wholes) or any(cut in p for p in pairs)
            ):
                is_cut = True
                yield cut
        if unsettled and unsettled.awaits:
            if len(text) - unsettled.start > 2 * _TAIL_CHARACTERS:
                self._awaited, self._patience = unsettled.awaits, 2 * len(text)
        elif not is_cut and len(text) > _WINDOW_CHARACTERS:
            space = text.rfind(" ", spans[-1][1] if spans else 0, _WINDOW_CHARACTERS) + 1
            yield unsettled.end if unsettled else space or _WINDOW_CHARACTERS

    def _words(self, shown: str, block: TextBlock) -> list[Token]:
        # Finding the words of Chinese or Japanese is slow, and its stops are plain to see without them.
        splitter = self._language if self._language.is_spaced else find_language("en-us")
        return [
            item
            for item in tokens(block_spans(shown, block, self._read), splitter)
            if isinstance(item, Token)
        ]

    def _ends(self, shown: str, *, is_spaced: bool) -> Iterator[int]:
        found = filter(None, blocks(shown, 0, len(shown), markup=self._markup))
        for block, following in pairwise(chain(found, [None])):
            if not block:
                continue
            words = self._words(shown, block)
            is_labelled = bool(words) and bool(re.fullmatch("[IVXL]+", words[0].text))
            if block.kind not in ("heading", "row", "code"):
                if not self._language.is_spaced:
                    yield from (end.end() for end in _WIDE_END.finditer(shown, block.start, block.end))
                yield from self._sentence_ends(shown, words[is_labelled:], following, is_spaced)
            if len(words) > is_labelled and (end := _block_end(shown, block, following)):
                yield end

    def _sentence_ends(
        self, shown: str, words: list[Token], next_block: TextBlock | None, is_spaced: bool
    ) -> Iterator[int]:
        is_quoted = False
        for count, (last, following) in enumerate(pairwise([*words, None]), 1):
            if not last or not (following or (is_spaced and not next_block)):
                return
            is_quoted = is_quoted or (bool(last.lead) and "“" in last.opening)
            gap = last.trail and _GAP.search(shown, last.end, following.start if following else len(shown))
            if not gap or _LINE_MARK.match(shown, gap.end()) or (not following and gap[1][-1] != " "):
                continue
            is_whole = following and re.search(r"\s", shown[following.end : following.end + _TAIL_CHARACTERS])
            is_early = self._is_first and count >= _MIN_CLAUSE_WORDS and not is_quoted
            if ends_sentence(
                last, following if following and is_whole else _ANY_WORD, self._language.may_run_on
            ):
                # "Why?" she asked is one sentence.
                if last.closing[-1] not in "”)" or (following and not following.text[:1].islower()):
                    yield gap.end()
            elif following and is_whole and is_early and ends_clause(last, following):
                yield gap.end()


def _first_regions(text: str) -> Iterator[Region]:
    """Those that start in the first window, up to one that is still open."""
    for region in regions(text):
        if region.start >= _WINDOW_CHARACTERS:
            return
        if region.shown:
            yield region
        if region.awaits:
            return


def _unsettled(found: list[Region]) -> Region | None:
    return found[-1] if found and (found[-1].awaits or found[-1].end > _WINDOW_CHARACTERS) else None


def _block_end(shown: str, block: TextBlock, following: TextBlock | None) -> int | None:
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
