"""Find each word's share of a clause's phonemes.

A clause is transcribed whole, since neighbours decide weak forms and which of two readings is meant.
espeak then runs some words together ("of the") and splits others, so its spaces are not the user's.
"""

from collections.abc import Sequence
from itertools import pairwise

_STRESS = "ˈˌ"
_BAND = 10  # how far, in symbols, the clause may stray from its words said one by one
_FAR = 1 << 30


def split_like(clause: str, alone: Sequence[str]) -> list[str]:
    """Cut `clause` into one part for each of `alone`, the same words said one at a time."""
    if len(alone) == 1:
        return [clause]
    guide = "|".join(alone)
    cuts = [0, *_cuts(guide, clause), len(clause)]
    cuts = [cut - 1 if 0 < cut < len(clause) and clause[cut - 1] in _STRESS else cut for cut in cuts]
    parts = [clause[start:end].strip() for start, end in pairwise(cuts)]
    # A word that its neighbours swallowed is said as it is alone.
    return [part if part.strip("ˈˌː ") else word for part, word in zip(parts, alone, strict=True)]


def _cuts(guide: str, clause: str) -> list[int]:
    """Where the guide's bars fall in the clause, on the cheapest path of edits."""
    band = _BAND + abs(len(guide) - len(clause))
    skips = [_skip_cost(symbol) for symbol in clause]
    rows = [[0]]
    for skip in skips:
        rows[0].append(rows[0][-1] + skip)
    for i, symbol in enumerate(guide, 1):
        above, row, drop = rows[-1], [_FAR] * (len(clause) + 1), _skip_cost(symbol)
        row[0] = above[0] + drop
        for j in range(max(1, i - band), min(len(clause), i + band) + 1):
            cost = above[j - 1] + _swap_cost(symbol, clause[j - 1])
            dropped, skipped = above[j] + drop, row[j - 1] + skips[j - 1]
            cost = dropped if dropped < cost else cost  # min() would take a third of the whole stage's time
            row[j] = skipped if skipped < cost else cost
        rows.append(row)

    cuts, i, j = [], len(guide), len(clause)
    while i:
        symbol, cost = guide[i - 1], rows[i][j]
        if j and cost == rows[i - 1][j - 1] + _swap_cost(symbol, clause[j - 1]):
            j -= 1
        elif j and cost == rows[i][j - 1] + skips[j - 1]:
            j -= 1
            continue
        i -= 1
        if symbol == "|":
            cuts.append(j)
    return cuts[::-1]


def _skip_cost(symbol: str) -> int:
    return 1 if symbol in "ˈˌː" else 5 if symbol in "| " else 3


def _swap_cost(wanted: str, found: str) -> int:
    if wanted == found or (wanted == "|" and found == " "):
        return 0
    if wanted in "| " or found == " ":
        return _FAR
    return 1 if wanted in _STRESS and found in _STRESS else 3
