"""Marks that point to a source or a footnote, which nobody reads aloud."""

import re
from functools import cache

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
PRINTED_STARTS = f"†‡⁽{_RAISED}"  # these are typography, and so are found in plain text too
STARTS = rf"\[【\ue200<^{PRINTED_STARTS}"
_CITATION = rf"""
    \[\^[\w-]{{1,40}}+\]:?
    | \[(?:\[\d{{1,3}}\]|\d{{1,3}})\]\((?:https?:|\#)[^()\s]{{0,500}}+\)
    | \[(?i:citation[ ]needed|clarification[ ]needed|edit|(?:note|nb|n(?=[ ])|fn|ref|source|doc)[ ]?\d{{1,3}}
        | (?:cite|source|web|citation):[^\[\]\n]{{1,80}}+|cite_start)\](?!\()
    | 【[\d:]{{1,12}}+(?:†[^【】\n]{{0,200}}+)?】 | \ue200[^\ue200\ue201\s]{{0,200}}+\ue201 | (?<=\S)[†‡]
    | (?<=[a-z]{{2}}[.,])\^\d{{1,3}}\^? | \^\[\d{{1,3}}\] | (?<=[a-z]{{2}}[.,])\^\[[\w ]{{1,200}}+\]
    | ⁽[{_RAISED}]{{1,3}}⁾ | <sup>\[\w{{1,3}}\]</sup>
    | \[(?P<numbers>[1-9]\d{{0,2}}+(?:(?:[,;][ ]?|[-–])[1-9]\d{{0,2}}+){{0,12}}+)\]
        (?!\(|:[ ]++(?:https?:|[./\#]))
    | (?<=[.,;!?”"\]])\[[a-z]\](?![(a-z])
    | (?P<raised>(?<![{_RAISED}])[{_RAISED}]{{1,3}}+(?:[,˒][{_RAISED}]{{1,3}}+){{0,9}}+
        | <sup>[\d,]{{1,12}}+</sup>)
"""
# After these, numbers in brackets are what the sentence is about.
_LEADS_TO_VALUE = r"""(?ix)(?:[=+*×<>∈→]|\b(?:is|are|was|be|becomes?|returns?|gives?|get|outputs?|input
        |prints?|equals?|list|array|vector|range|interval|set|shape|index|sort|sorted|like|of|in|to|from|with
        |and|or|as|into|by|see|press|option|step|item|ref|reference):?)[ ]\Z
    | (?:\b(?:(?<!°)(?<!vitamin[ ])[a-z]|arr|array|list|lst|nums|args|argv|matrix|dp)
        |_\w+|(?-i:[a-z][A-Z]\w+))(?:\[\w+\])*\Z"""
_TAKES_POWER = (
    r"(?i)(?:met(?:er|re)s?|feet|foot|inch(?:es)?|miles?|seconds?|radius|side|\b(?:sin|cos|tan|sec|log))\Z"
)
_CONTEXT_CHARACTERS = 24


def citation_end(text: str, start: int) -> int | None:
    """Where the citation ends that starts here, if one does."""
    mark = _citation().match(text, start)
    before = text[max(0, start - _CONTEXT_CHARACTERS) : start]
    return mark.end() if mark and _is_citation(mark, before) else None


@cache
def _citation() -> re.Pattern[str]:
    return re.compile(_CITATION, re.VERBOSE)


def _is_citation(mark: re.Match[str], before: str) -> bool:
    if mark["raised"]:
        if re.search(r"[.,;:!?”\"’%]\Z|[^\W\d]{4}\)\Z|\b(?:19|20)\d\d\Z", before):
            return True
        letters = 4 if re.fullmatch("[²³]|<sup>[23]</sup>", mark[0]) else 2
        return bool(re.search(rf"[^\W\d]{{{letters}}}\Z", before)) and not re.search(_TAKES_POWER, before)
    if not mark["numbers"]:
        return True
    after = mark.string[mark.end() : mark.end() + 3]
    if re.search(_LEADS_TO_VALUE, before) or re.match(r" ?[=+*<>] ", after):
        return False
    numbers = [int(number) for number in re.findall(r"\d+", mark["numbers"])]
    if len(numbers) == 1 or re.search("[-–]", mark["numbers"]):
        return not (before.endswith(": ") and "ource" not in before)
    is_attached = bool(re.search(r"[\w.,”\"]\Z", before))
    ends_clause = bool(re.search(r"[\w%)] \Z", before) and re.match(r"[.,;:\r\n\[]|\Z", after))
    return numbers == sorted(set(numbers)) and (is_attached or ends_clause)
