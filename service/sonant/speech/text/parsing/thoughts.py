"""How language models mark their thoughts and tool calls, which are not spoken."""

import re
from functools import cache

_THINKING = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning|scratchpad)"
TAGS = rf"{_THINKING}|tool_call"
# The forms that are no plain element: Mistral's, Kimi's, OpenThoughts', Cohere's, Gemma's and gpt-oss's
OPENER = (
    r"\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>|<\|channel>thought|<\|channel\|>analysis"
)
CLOSER = r"\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>"
# Open WebUI folds them away.
FOLDED = r"""<details\s[^<>]{0,200}?\btype=["']?(?:reasoning|tool_calls)\b"""

_MAX_CHARACTERS = 200_000
_TALKS_OF_THE_USER = r"""(?ix) \s*(?:thinking|thought)[ ]process: | [^<\[◁]{0,200}?
    (?: 用户(?:问|想|说|让|询问)
      | \buser[ ](?:just[ ]|has[ ]|is[ ])?(?:ask|want|say|said|sent|wrote|greet|request) )"""


@cache
def closers() -> re.Pattern[str]:
    return re.compile(rf"(?i:</{_THINKING}>)|{CLOSER}")


def opening_thought_end(text: str) -> int:
    """Where the thought ends that the text starts in, or 0. Chat templates put its opener in the prompt."""
    if not any(mark in text for mark in "<[◁") or not (closer := closers().search(text, 0, _MAX_CHARACTERS)):
        return 0
    before, after = text[: closer.start()], text[closer.end() : closer.end() + 2]
    is_code = before.count("```") % 2 or before.rpartition("\n")[2].count("`") % 2
    is_named = re.match(r"[\"'”.,)](?!\w)", after) or (
        re.fullmatch("[a-z] ", before[-2:]) and not re.match(r" ?[A-Z\n]", after)
    )
    was_opened = re.search(rf"(?i:<{_THINKING}[\s>])|{OPENER}", before)
    return 0 if is_code or is_named or was_opened else closer.end()


def opens_like_a_thought(text: str) -> bool:
    """A reply speaks to the user, and a thought speaks of "the user"."""
    return bool(re.match(_TALKS_OF_THE_USER, text))
