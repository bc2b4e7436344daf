"""Searching what is said."""

import json
import shutil

import duckdb
import pytest
import soundfile

from sonant.index import Summary


def said(start, text):
    """A word every half second."""
    times = (start + number / 2 for number in range(99))
    return [
        {"word": word, "start": at, "end": at + 0.4} for word, at in zip(text.split(), times, strict=False)
    ]


TALK = [
    said(2, "We met at the Café Müller."),
    said(5.5, "Dogs were barking."),
    said(41, "Press 1, or don't."),
    said(70, "The dog was asleep."),
]


@pytest.fixture
def talks(stocked):
    chatter = [said(5 * number, "Thank you.") for number in range(30)]
    files = {
        "/talks/a.wav": TALK,
        "/talks/b.wav": chatter,
        "/talks/c.wav": [said(3, "Well, thank you.")],
        "/talks/d.wav": None,
    }
    return stocked({path: {"duration": 160.0, "speech": speech} for path, speech in files.items()})


@pytest.mark.parametrize(
    ("text", "start", "end", "sentence"),
    [
        ("CAFE muller", 4, 4.9, "We met at the Café Müller."),
        ('"café müller"', 4, 4.9, "We met at the Café Müller."),
        ("müller dogs", 4.5, 5.9, "We met at the Café Müller. Dogs"),
        ("were barking", 6, 6.9, "Dogs were barking."),
        ("bark dog", 5.5, 6.9, "Dogs were barking."),
        ("press one", 41, 41.9, "Press 1, or don't."),
        ("or don’t", 42, 42.9, "Press 1, or don't."),
    ],
)
def test_a_hit_gives_the_moment_and_the_sentence(talks, text, start, end, sentence):
    hit = talks.search(text)[0]
    assert (hit.path, hit.sentence, hit.matched, hit.weak) == ("/talks/a.wav", sentence, ("words",), False)
    assert (hit.start, hit.end) == pytest.approx((start, end), abs=0.11)


def test_quotes_must_match_exactly(talks):
    assert [hit.sentence for hit in talks.search('"dog"')] == ["The dog was asleep."]
    assert [hit.sentence for hit in talks.search("dog", by="words")] == [
        "The dog was asleep.",
        "Dogs were barking.",
    ]
    for text in '"barking were"', '"were bark"', '"barking press"':
        assert talks.search(text) == []


def test_one_recording_leaves_room_and_filters_hold(talks):
    assert "/talks/c.wav" in {hit.path for hit in talks.search("thank you", 4, by="words")}
    assert len(talks.search('"thank you"', 50)) == 31
    assert [hit.path for hit in talks.search('"thank you"', under="/talks/c.wav")] == ["/talks/c.wav"]


def test_copies_share_their_hits(stocked):
    copy = {"duration": 160.0, "digest": "ab" * 16, "speech": [said(9 * n, "Thank you.") for n in range(9)]}
    hits = stocked({"/talks/a.wav": copy, "/talks/b.wav": copy}).search('"thank you"', 5)
    assert [hit.copies for hit in hits] == [("/talks/b.wav",)] * 5


def test_each_sentence_is_in_the_row_of_its_window(talks):
    query = "SELECT start, len(speech) FROM read_parquet(?) WHERE path LIKE '%/a.wav' AND speech != []"
    assert duckdb.execute(query, [f"{talks.path}/*.parquet"]).fetchall() == [(0, 2), (40, 1), (70, 1)]
    assert talks.describe().words == 3


@pytest.mark.parakeet
def test_only_speech_is_transcribed_and_only_once(index, talk, record, tmp_path, cli):
    record(tmp_path / "sounds/beeps.wav", 880, 3)
    samples, rate = soundfile.read(talk.path)
    soundfile.write(tmp_path / "sounds/ZOOM0001.wav", [*[0] * (25 * rate), *samples], rate)
    index.update(tmp_path / "sounds")
    assert index.search('"the window"') == []
    done = cli("embed", tmp_path / "sounds", "-o", index.path, "--words")
    assert done.stdout == b"0 embedded, 2 unchanged, 0 removed, 0 unreadable, 1 transcribed\n"

    shutil.move(tmp_path / "sounds/ZOOM0001.wav", tmp_path / "sounds/moved.wav")
    assert index.update(tmp_path / "sounds", words=True) == Summary(unchanged=1, moved=1)
    hit = json.loads(cli("search", "the window", "--index", index.path, "--json", "-n", 1).stdout)
    assert (hit["path"], hit["sentence"]) == (f"{tmp_path}/sounds/moved.wav", talk.sentences[1])
    assert hit["start"] == pytest.approx(25 + talk.words[-2].start, abs=0.4)
