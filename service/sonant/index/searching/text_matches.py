"""How well each file's name and tags fit a query, and where its words are said."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonant.index.results import Evidence
from sonant.index.searching.wording import Wording, phrase, stems
from sonant.index.stored.files import Sentence
from sonant.index.stored.terms import as_spoken, terms
from sonant.index.stored.text_copy import Text

# How much a word counts, by where and how it is found.
_IN_NAME, _IN_FOLDERS, _IN_TAGS, _INSIDE_A_WORD, _SHORTENED = 1.0, 0.9, 0.9, 0.75, 0.5
_UNKNOWN_WORD_SHARE = 0.25  # of the weight of the rarest word, for one that no file has
_OWN_NAME = 10.0  # more than all other evidence together

# How much spoken words count, on the same scale.
_AS_A_PHRASE, _SCATTERED, _ONE_WORD, _OTHER_FORM = 2.0, 0.6, 0.3, 0.2
_MOST_PASSED_OVER = 4000
_MARGIN_SECONDS = 0.1


class Said(NamedTuple):
    file: int
    start: float
    end: float
    sentence: str
    strength: float


class TextMatches:
    """`strengths` has a number for each file: 1 if it has all of the words, and far more if it is named so.

    `passing` says which files may be hits with no spoken words. With quotes, those have the phrase.
    """

    def __init__(
        self, text: Text, wording: Wording, by: Collection[str], passing: NDArray[np.bool_], most_said: int
    ) -> None:
        self._text, self._wording = text, wording
        self.strengths = np.zeros(len(passing), np.float32)
        self._in_name, self._in_tags = np.zeros((2, len(passing)), bool)
        self.passing = passing.copy()
        columns = "name folders tags codes unsplit" if "name" in by else "tags" if "tags" in by else ""
        if columns:
            self._match_words(with_names="name" in by)
        for words in wording.phrases:
            self.passing &= self._mask(f"{{{columns}}} : {phrase(words)}") if columns else False
        for closeness, expression in enumerate(wording.whole_names() if "name" in by else (), 1):
            files = text.named(expression)
            self.strengths[files], self._in_name[files] = closeness * _OWN_NAME, True
            self.passing[files] = passing[files]
        self.said = list(self._said(passing, most_said)) if "words" in by and wording.terms else []

    def evidence(self, file: int) -> list[Evidence]:
        found: dict[Evidence, bool] = {"name": self._in_name[file], "tags": self._in_tags[file]}
        return [kind for kind, is_found in found.items() if is_found]

    def tag(self, file: int) -> str | None:
        """The tag that has the most of the query's words."""
        if not self._in_tags[file]:
            return None
        wanted = {stem for word in self._wording.content for stem in stems(word)}
        return max(
            self._text.tags(file), key=lambda tag: sum(stem in " ".join(terms(tag)) for stem in wanted)
        )

    def _mask(self, expression: str) -> NDArray[np.bool_]:
        mask = np.zeros(len(self.strengths), bool)
        mask[self._text.named(expression)] = True
        return mask

    def _match_words(self, with_names: bool) -> None:
        """Rare words count for more, and a word that nearly every file has counts for next to nothing."""
        count, total = len(self.strengths), 0.0
        for word in self._wording.words():
            ways = [
                (_SHORTENED, self._in_name, f"{{name folders}} : {word.shortened}"),
                (_INSIDE_A_WORD, self._in_name, f"{{name folders inside}} : {word.inside}"),
                (_INSIDE_A_WORD, self._in_name, f"codes : {word.as_typed}"),
                (_IN_TAGS, self._in_tags, f"tags : {word.whole}"),
                (_IN_FOLDERS, self._in_name, f"folders : {word.whole}"),
                (_IN_NAME, self._in_name, f"name : {word.whole}"),
            ]
            qualities = np.zeros(count, np.float32)
            for quality, found, expression in ways:
                if with_names or found is self._in_tags:
                    files = self._text.named(expression)
                    qualities[files], found[files] = quality, True
            having = np.count_nonzero(qualities)
            weight = np.log1p(count / having) if having else _UNKNOWN_WORD_SHARE * np.log1p(count)
            self.strengths += np.float32(weight) * qualities
            total += weight
        self.strengths /= total or 1

    def _said(self, passing: NDArray[np.bool_], most: int) -> Iterator[Said]:
        """Up to `most` sentences, from the closest kind of match to the loosest."""
        wording, seen = self._wording, list[int]()
        whole, content = as_spoken(wording.terms), as_spoken(wording.content)
        quoted = list(map(as_spoken, wording.phrases))
        required = list(map(phrase, quoted))
        ways = [
            ([*required, phrase(whole)], [whole], _AS_A_PHRASE if quoted or len(whole) > 1 else _ONE_WORD),
            ([*required, wording.in_one_sentence()], quoted, _SCATTERED if len(content) > 1 else _OTHER_FORM),
            (required, quoted, _OTHER_FORM),
        ]
        for expressions, phrases, strength in ways:
            if not expressions or len(seen) == most:
                continue
            rows = self._text.spoken(" AND ".join(expressions))
            rows = self._text.without_copies(rows[passing[self._text.files_of(rows)]])
            rows = np.setdiff1d(rows, seen, assume_unique=True)
            files = self._text.files_of(rows)
            turns = np.arange(len(rows)) - rows.searchsorted(self._text.first_of_file(rows))
            # The files take turns. A row is passed over if its match lies in the next sentence's words.
            for place in np.lexsort([-self.strengths[files], turns])[: most + _MOST_PASSED_OVER].tolist():
                if found := _find(*self._text.sentence(int(rows[place])), phrases, content):
                    seen.append(rows[place])
                    yield Said(int(files[place]), *found, strength)
                    if len(seen) == most:
                        return


def _find(
    own: Sentence, following: Sentence, phrases: list[list[str]], loose: Collection[str]
) -> tuple[float, float, str] | None:
    """The time of the phrases, or else of all the loose words, and the sentence. They must begin in `own`."""
    words = own + following
    spoken = [(term, number) for number, each in enumerate(words) for term in as_spoken(terms(each["word"]))]
    heard, owners = [term for term, _ in spoken], [number for _, number in spoken]
    places: list[int] = []
    for wanted in phrases:
        first = next((at for at in range(len(heard)) if heard[at : at + len(wanted)] == wanted), None)
        places += [] if first is None else [owners[first], owners[first + len(wanted) - 1]]
    if not phrases:
        for word in loose:
            place = next((number for term, number in spoken if stems(term) & stems(word)), len(own))
            if place >= len(own):
                return None
            places.append(place)
    if not places or min(places) >= len(own):
        return None
    sentence = " ".join(each["word"] for each in words[: max(len(own), max(places) + 1)])
    start, end = words[min(places)]["start"], words[max(places)]["end"]
    return round(max(start - _MARGIN_SECONDS, 0), 3), round(end + _MARGIN_SECONDS, 3), sentence
