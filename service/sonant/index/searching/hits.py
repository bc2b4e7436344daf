"""A page of hits, from all the evidence: sound, names, tags and spoken words.

The scan finds the moments whose cosine and text together are best. Those few are then judged more closely.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sonant.index.results import Evidence, Hit
from sonant.index.searching.moments import Moment, best_moments, moment_at
from sonant.index.searching.query import Query
from sonant.index.searching.ranking import STRUCK
from sonant.index.searching.text_matches import Said, TextMatches
from sonant.index.stored.snapshot import Snapshot
from sonant.index.stored.text_copy import Text

_FILES_PER_PAGE = 3  # at the least, if that many have hits
_JUDGED_MOMENTS = 40
_TEXT_WEIGHT = 0.8  # what having all of the words is worth, beside a cosine
_LEAST_STRENGTH = 0.6  # of a match by text that is not weak
_SPOKEN_COSINE = 0.3  # what is said does not sound like its meaning, so its window's own cosine says nothing


def find_hits(
    snapshot: Snapshot, query: Query, limit: int, passing: NDArray[np.bool_], text: Text | None = None
) -> list[Hit]:
    """The best moments of the files that pass."""
    sound, share = query.sound, max(1, limit // _FILES_PER_PAGE)
    count = max(limit, _JUDGED_MOMENTS) if sound and (sound.calibration or sound.has_examples) else limit
    matches = TextMatches(text, query.wording, query.by, passing, limit) if text and query.wording else None
    strengths = matches.strengths if matches else np.zeros(len(passing), np.float32)
    said = matches.said if matches else []
    weight = 1.0 if sound is None else _TEXT_WEIGHT / 2 if sound.has_examples else _TEXT_WEIGHT
    bonuses = weight * strengths
    allowed = np.where(matches.passing if matches else passing, bonuses, STRUCK)

    if sound:
        moments = list(itertools.islice(best_moments(snapshot, sound.center, allowed, share), count))
    else:
        moments = [moment_at(snapshot, file, 0, math.inf) for file in _best_files(snapshot, allowed, limit)]
    scores, fits = bonuses[[moment.file for moment in moments]], np.zeros(len(moments), bool)
    if sound and moments:
        heard = np.array([moment.vector for moment in moments])
        by_sound, fits = sound.judge(heard, np.minimum(scores, weight))
        scores += by_sound

    found: list[tuple[float, Moment, bool, Said | None]] = [
        (score, moment, fit, None)
        for score, moment, fit in zip(scores.tolist(), moments, fits.tolist(), strict=True)
    ]
    for each in said:
        score = weight * each.strength + float(bonuses[each.file]) + _SPOKEN_COSINE * bool(sound)
        found.append((score, moment_at(snapshot, each.file, each.start, each.end), False, each))
    found.sort(key=lambda each: -each[0])
    page = [found[place] for place in _page(snapshot, [each[1] for each in found], limit, share)]
    paths = _paths(snapshot, [moment.file for _, moment, _, _ in page], passing, bonuses)

    hits = []
    for score, (file, start, end, _), fit, words in page:
        matched: list[Evidence] = [*(matches.evidence(file) if matches else ())]
        if words:
            matched.append("words")
        if fit or not matched:
            matched.insert(0, "sound")
        hits.append(
            Hit(
                paths[file][0],
                start,
                end,
                score,
                float(snapshot.column("duration")[file]),
                tuple(paths[file][1:]),
                tuple(matched),
                weak=not (fit or words or strengths[file] >= _LEAST_STRENGTH),
                sentence=words.sentence if words else None,
                tag=matches.tag(file) if matches else None,
            )
        )
    return hits


def _best_files(snapshot: Snapshot, bonuses: NDArray[np.float32], limit: int) -> list[int]:
    """The files with the highest bonuses above 0. Of identical ones, only the best."""
    files = np.flatnonzero(bonuses > 0)
    files = files[np.argsort(-bonuses[files], kind="stable")]
    firsts = np.unique(snapshot.column("content")[files], return_index=True)[1]
    return [int(file) for file in files[np.sort(firsts)[:limit]]]


def _page(snapshot: Snapshot, moments: Sequence[Moment], limit: int, share: int) -> list[int]:
    """Which of some moments, best first, are shown: none that overlap, and room for more than one file."""
    contents = snapshot.column("content")[[moment.file for moment in moments]].tolist()
    taken: dict[int, list[Moment]] = {}
    turns: dict[int, int] = {}
    for place, (content, moment) in enumerate(zip(contents, moments, strict=True)):
        earlier = taken.setdefault(content, [])
        if not any(each.start < moment.end and moment.start < each.end for each in earlier):
            turns[place] = len(earlier)
            earlier.append(moment)
    return sorted(sorted(turns, key=lambda place: turns[place] >= share)[:limit])


def _paths(
    snapshot: Snapshot, files: list[int], passing: NDArray[np.bool_], bonuses: NDArray[np.float32]
) -> dict[int, list[str]]:
    """For each file, the paths that have its content and pass the filters. The best named comes first."""
    contents = snapshot.column("content")
    alike: dict[int, list[tuple[float, str]]] = {}
    for file in np.flatnonzero(np.isin(contents, contents[files]) & passing).tolist():
        alike.setdefault(contents[file], []).append((-bonuses[file], snapshot.path(file)))
    return {file: [path for _, path in sorted(alike[contents[file]])] for file in files}
