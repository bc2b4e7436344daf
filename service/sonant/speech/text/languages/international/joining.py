"""Several written words that are said as one."""

from sonant.speech.text.tokenizing.tokens import Place


def join(at: Place, count: int) -> None:
    """The token says the next `count` too."""
    for step in range(1, count + 1):
        at[0].end, at[0].trail = at[step].end, at[step].trail
        at[step].spoken, at[step].trail = " ", ""


def drop_stop(at: Place, *, may_end: bool = True) -> None:
    """Remove an abbreviation's full stop, unless it ends the sentence too."""
    following = next((token for token in at.tokens[at.index + 1 : at.index + 6] if token.spoken != " "), None)
    is_inside = following and not (may_end and following.text[:1].isupper())
    if not at[0].trail.startswith("..") and (is_inside or at[0].trail[1:2] in tuple(",;:")):
        at[0].trail = at[0].trail.removeprefix(".")
