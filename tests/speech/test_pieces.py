from itertools import count, islice

from hypothesis import given
from hypothesis import strategies as st

from sonant.speech.pieces import Piece, cut, phoneme_units, text_units
from sonant.speech.text import Pause, Sentence, Word

PHONEMES_PER_SECOND = 16


def sentence(text, ends_paragraph=False):
    """Letters stand for phonemes: cutting reads only lengths, punctuation and small words."""
    return Sentence(tuple(Word(word.strip(",.;"), 0, word) for word in text.split()), ends_paragraph)


def pieces(*items, speed=1.0):
    return [piece.phonemes if isinstance(piece, Piece) else piece for piece in cut(text_units(items), speed)]


words = st.builds(
    lambda runs, mark: Word("w", 0, " ".join("a" * run for run in runs) + mark),
    st.lists(st.integers(1, 12) | st.integers(1, 600), min_size=1, max_size=3),
    st.sampled_from(["", "", "", ",", ".", ";"]),
)
sentences = st.builds(Sentence, st.lists(words, min_size=1, max_size=30).map(tuple), st.booleans())


@given(st.lists(sentences | st.builds(Pause, st.floats(0, 2)), max_size=6), st.floats(0.5, 2))
def test_every_phoneme_and_pause_comes_once_in_order_and_no_piece_is_long(items, speed):
    def flat(parts):
        return "".join("|" if isinstance(part, Pause) else part.replace(" ", "") for part in parts)

    result = list(cut(text_units(items), speed))
    spoken = [p if isinstance(p, Pause) else "".join(unit.phonemes for unit in p.units) for p in result]
    assert flat(spoken) == flat(item if isinstance(item, Pause) else item.phonemes for item in items)
    cuts = [piece for piece in result if isinstance(piece, Piece)]
    assert all(len(piece.phonemes) / PHONEMES_PER_SECOND / min(speed, 1) <= 15 for piece in cuts)
    ended = sum(unit.ends_word for piece in cuts for unit in piece.units)
    assert ended == sum(len(item.words) for item in items if isinstance(item, Sentence))


@given(
    st.lists(
        st.lists(st.sampled_from(["the", "and", "window", "in", "river,"]), min_size=1, max_size=40),
        min_size=1,
        max_size=8,
    )
)
def test_playback_never_waits_for_a_model_at_four_times_real_time(texts):
    silence_seconds = 0.8  # made with each piece, then trimmed
    first, *rest = cut(text_units([sentence(" ".join(text).rstrip(",") + ".") for text in texts]))
    assert len(first.phonemes) / PHONEMES_PER_SECOND < 6
    ahead = len(first.phonemes) / PHONEMES_PER_SECOND + first.after.seconds
    for piece in rest:
        seconds = len(piece.phonemes) / PHONEMES_PER_SECOND
        ahead -= (seconds + silence_seconds) / 4
        assert ahead > 0
        ahead += seconds + piece.after.seconds


def test_the_first_piece_ends_at_an_early_comma():
    first, *_ = pieces(
        sentence("When the last train had gone, she walked the length of the platform and sat down.")
    )
    assert first == "When the last train had gone,"


def test_a_long_opening_with_no_comma_is_cut_before_a_conjunction_and_the_voice_stays_up():
    text = "The committee met early on Monday and spent the remaining hours debating rare matters."
    assert pieces(sentence(text))[0] == "The committee met early on Monday,"


def test_an_ordinary_sentence_stays_whole():
    text = "The birch canoe slid on the smooth planks of the dock."
    assert pieces(sentence(text)) == [text]


def test_once_there_is_time_pieces_end_with_sentences():
    text = "It was late, the street was dark, and nobody on the whole long road had seen the cart go by."
    result = pieces(*[sentence(text)] * 10)
    assert all(piece.endswith("go by.") for piece in result[2:])


def test_a_heading_a_paragraph_and_a_pause_each_end_a_piece():
    items = [sentence("Title"), sentence("One.", True), sentence("Wait"), Pause(1), sentence("now.")]
    assert pieces(*items) == ["Title.", "One.", "Wait,", Pause(1), "now."]


def test_an_endless_text_is_read_only_as_far_as_needed():
    read = count()
    endless = (sentence("One more sentence goes by.") for _ in read)
    assert len(list(islice(cut(text_units(endless)), 3))) == 3
    assert next(read) < 25


@given(st.text("ab ,.", min_size=2, max_size=40).filter(lambda text: len(text.replace(" ", "")) > 1))
def test_halves_are_both_shorter_and_lose_nothing(phonemes):
    halves = Piece(tuple(phoneme_units(phonemes))).halves()
    first, second = ("".join(unit.phonemes for unit in half.units) for half in halves)
    assert first and second
    assert first + second == phonemes.replace(" ", "")
