from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import numpy as np
import pytest
import soundfile

import sonant
from sonant import InvalidInput, LimitExceeded, NotFound
from sonant.sound.captions import captions


def test_vectors_and_scores_agree_with_transformers(embedder, made, references):
    clips = list(embedder.embed_many(made.CLIPS.values()))
    labels = embedder.labels(made.LABELS, made.TEMPLATE)
    for clip, vector, scores in zip(clips, references["clips"], references["scores"], strict=True):
        assert clip.embedding @ vector > 0.999
        assert np.linalg.norm(clip.embedding) == pytest.approx(1, abs=1e-6)
        got = labels.classify(clip)
        assert got.scores[0].label == made.LABELS[scores.argmax()]
        if got.fits:
            assert dict(map(astuple, got.scores)) == pytest.approx(
                dict(zip(made.LABELS, scores, strict=True)), abs=0.01
            )
    assert sum(labels.classify(clip).fits for clip in clips) >= 3


@pytest.mark.parametrize("is_opened", [False, True])
def test_a_generator_may_reuse_a_source_once_it_is_asked_for_the_next(embedder, tmp_path, is_opened):
    def downloads():
        for seconds in 1, 2, 3:
            soundfile.write(path := tmp_path / "latest.wav", np.full(8000 * seconds, 0.1), 8000)
            with path.open("rb") as file:
                yield file if is_opened else path

    embedder.embed((np.full(8000, 0.1), 8000))  # so that the model is ready
    assert [each.duration for each in embedder.embed_many(downloads())] == pytest.approx([1, 2, 3])


def test_real_clips_agree_with_transformers_and_are_labelled_as_well(embedder, made, references, shared):
    paths = [shared / "sounds" / name for name in references["shared_names"]]
    clips = list(embedder.embed_many(paths))
    cosines = np.vecdot([clip.embedding for clip in clips], references["shared_vectors"].astype(np.float32))
    names = sorted({path.parent.name for path in paths})
    assert len(cosines) == 80
    assert cosines.min() >= 0.999
    for labels in (embedder.labels(names), embedder.labels(names, made.TEMPLATE)):
        guesses = [labels.classify(clip).scores[0].label for clip in clips]
        correct = sum(guess == path.parent.name for guess, path in zip(guesses, paths, strict=True))
        assert correct >= references["shared_correct"]


def test_text_agrees_with_transformers_alone_and_in_a_batch(embedder, made, references):
    batch = embedder.embed_text(made.TEXTS)
    assert np.vecdot(batch, references["texts"]).min() >= 0.999
    np.testing.assert_allclose(embedder.embed_text(made.TEXTS[0]), batch[0], atol=1e-6)


@pytest.mark.parametrize(
    ("texts", "error", "cause"),
    [
        (" \n", InvalidInput, "The text is empty"),
        (["dog", ""], InvalidInput, "Text 2 of 2 is empty"),
        ("\ud800", InvalidInput, "Unicode"),
        ("dog " * 600, LimitExceeded, "512 tokens"),
        ("x" * 10**7, LimitExceeded, "512 tokens"),
    ],
    ids=["blank", "one of two", "surrogate", "long", "huge"],
)
def test_bad_text_gets_its_cause(embedder, texts, error, cause):
    with pytest.raises(error, match=cause):
        embedder.embed_text(texts)


@pytest.mark.parametrize("labels", [["dog"], ["dog", "dog"], ["dog", " "], "dog,rain"])
def test_labels_that_cannot_be_told_apart_are_refused(embedder, labels):
    with pytest.raises(InvalidInput, match="label"):
        embedder.labels(labels)


def test_windows_say_when_each_sound_is(embedder, made):
    recording = np.concatenate([made.hiss(10), made.beeps(13)]), 48_000
    windows = embedder.classify(recording, made.LABELS).windows
    assert [(each.start, each.end, each.scores[0].label) for each in windows] == [
        (0, 10, "white noise"),
        (10, 20, "an alarm beeping"),
        (13, 23, "an alarm beeping"),
    ]


def test_the_whole_scores_each_sound_by_its_share_of_the_time(embedder, made):
    recording = np.concatenate([made.hiss(10), made.beeps(13)]), 48_000
    by_segments = embedder.classify(recording, made.LABELS)
    assert by_segments.scores[0].score == pytest.approx(13 / 23, abs=0.05)
    result = embedder.labels(made.LABELS).classify(embedder.embed(recording))
    windows = [dict(map(astuple, window.scores)) for window in result.windows]
    seconds = [10, 6.5, 6.5]  # nearest to the centres at 5, 15 and 18 s
    expected = {
        label: np.average([each[label] for each in windows], weights=seconds) for label in made.LABELS
    }
    assert dict(map(astuple, result.scores)) == pytest.approx(expected)
    assert list(map(astuple, result.scores[:2])) == [
        ("an alarm beeping", pytest.approx(13 / 23, abs=0.05)),
        ("white noise", pytest.approx(10 / 23, abs=0.05)),
    ]


@pytest.mark.parametrize("seconds", [3, 12])
def test_when_no_label_fits_none_is_confident(embedder, made, seconds):
    for samples in (np.zeros(seconds * 48_000), made.beeps(seconds)):
        result = embedder.classify((samples, 48_000), ["rain", "dog", "chainsaw", "sea waves"])
        assert not result.fits and not any(window.fits for window in result.windows)
        assert result.scores[0].score < 0.4
        assert sum(each.score for each in result.scores) == pytest.approx(1)
    assert embedder.classify((np.zeros(seconds * 48_000), 48_000), ["rain", "silence"]).fits


@pytest.mark.parametrize(
    ("text", "labels"),
    [("Hello there.", ["rain", "speech", "dog", "music"]), ("The meeting starts at nine.", None)],
)
def test_clean_speech_is_speech(embedder, text, labels):
    said = sonant.Synthesizer().synthesize(text)
    result = embedder.classify((said.samples, said.sample_rate), labels)
    assert (result.scores[0].label, result.fits) == ("speech", True)
    assert sum(each.score for each in result.scores) == pytest.approx(1)


def test_a_clip_of_one_window_scores_as_that_window(embedder, made):
    result = embedder.classify(made.CLIPS["hiss"], made.LABELS)
    (window,) = result.windows
    assert dict(map(astuple, result.scores)) == pytest.approx(dict(map(astuple, window.scores)), rel=1e-4)


def test_a_short_last_window_does_not_skew_the_whole(embedder, made):
    samples = np.concatenate([made.hiss(10), made.chirp(10)])
    longer = np.concatenate([samples, made.chirp(0.05)])
    whole, with_tail = embedder.embed_many([(samples, 48_000), (longer, 48_000)])
    assert len(with_tail.windows) == 3
    assert whole.embedding @ with_tail.embedding > 0.99


def test_a_stream_reads_no_further_than_it_must(embedder):
    day = np.broadcast_to(np.float32(0), 48_000 * 86_400), 48_000
    stream = embedder.stream(day)
    assert next(stream).end == 10
    stream.close()


def test_one_bad_source_among_many(embedder, made, references):
    fails_late = np.append(made.hiss(12), np.nan), 48_000
    results = list(embedder.embed_many([b"", fails_late, made.CLIPS["chirp"], "gone"], return_errors=True))
    assert [type(results[place]) for place in (0, 1, 3)] == [InvalidInput, InvalidInput, NotFound]
    assert len(results[2].windows) == 1
    assert results[2].embedding @ references["clips"][0] > 0.999
    with pytest.raises(NotFound):
        list(embedder.embed_many(["gone"]))


def test_threads_get_the_same_vectors_as_one_caller(embedder, made):
    sources = [made.CLIPS["hiss"], made.CLIPS["beeps"]]
    alone = [embedder.embed(source).embedding for source in sources]
    with ThreadPoolExecutor(4) as pool:
        together = [clip.embedding for clip in pool.map(embedder.embed, sources * 2)]
    np.testing.assert_array_equal(together, alone * 2)


def test_characters_that_nobody_sees_do_not_change_a_label():
    assert captions("\ufeffra\u200bi\u00adn\u200e\r") == captions("rain")


def test_texts_that_run_together_get_the_vectors_that_they_get_alone(embedder):
    texts = [f"{'far ' * count}thunder" for count in range(20)] + ["rain " * 300, "a dog"]
    np.testing.assert_array_equal(embedder.embed_text(texts), [embedder.embed_text(text) for text in texts])
