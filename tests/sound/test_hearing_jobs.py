"""Hearing as jobs: their results, and how much work one step may hold."""

import itertools
import multiprocessing
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sonant
from sonant import LimitExceeded, NotFound, Unavailable, jobs
from sonant.sound.results import as_record
from sonant_models.clap import Clap

RATE = 48_000
ANALYSES = ["embedding", "classification", "detection"]


@pytest.fixture
def every_step(monkeypatch):
    monkeypatch.setattr(jobs, "PACE_SECONDS", 0)


@pytest.mark.parametrize("name", ANALYSES)
def test_blocks_an_array_and_a_batch_give_the_same_result(embedder, made, name):
    analysis, sound = getattr(embedder, name)(), np.append(made.hiss(4, 16_000), made.beeps(8, 16_000))
    expected = as_record(analysis.job((sound, 16_000)).result())
    sources = ["gone", (iter(np.array_split(sound, 777)), 16_000)]
    missing, found = analysis.batch_job(sources).items()
    assert (missing.result, type(missing.error)) == (None, NotFound)
    assert (as_record(found.result), found.error, found.info.sample_rate) == (expected, None, 16_000)


def test_a_job_names_only_the_models_that_it_needs(embedder):
    assert embedder.embedding().job("a.wav").models == ("clap_audio",)
    assert embedder.text_job(["rain"]).models == ("clap_text",)


def test_a_failing_model_ends_a_batch(embedder, made, monkeypatch):
    monkeypatch.setattr(Clap, "embed_audio", lambda *_: np.zeros(512))
    with pytest.raises(Unavailable):
        list(embedder.embed_many(made.CLIPS.values(), return_errors=True))


def test_the_limits_of_one_reply(embedder, made):
    with pytest.raises(LimitExceeded, match="events"):
        embedder.detection("beeping", max_events=0).job(made.CLIPS["beeps"]).result()
    with pytest.raises(LimitExceeded, match="longer than 20 s"):
        embedder.classification(made.LABELS, max_scores=11).job((np.zeros(21_000), 1000)).result()


@pytest.mark.parametrize("name", ANALYSES)
def test_a_step_may_end_after_any_block(embedder, every_step, name):
    steps, read_in = [], Counter()

    def silence():
        for _ in range(100):
            read_in[len(steps)] += 1
            yield np.zeros(RATE // 10)

    for step in getattr(embedder, name)().job((silence(), RATE)).steps():
        steps.append(step)
    assert read_in.total() == 100
    assert max(read_in.values()) <= 2


def test_wide_integers_are_scanned_in_steps(embedder, every_step):
    steps = embedder.embedding().stream_job((np.zeros(600 * RATE, np.int32), RATE)).steps()
    assert next(number for number, step in enumerate(steps) if step.items) > 400


def test_texts_are_checked_in_steps_and_before_any_is_embedded(embedder, every_step):
    steps = []
    with pytest.raises(LimitExceeded, match="Text 51 of 51"):
        steps.extend(embedder.text_job(["rain " * 500] * 50 + ["rain " * 600]).steps())
    assert [step.items for step in steps] == [()] * 50


def test_only_short_texts_share_a_step(monkeypatch):
    batches, embed_texts = [], Clap.embed_texts

    def watched(clap, texts):
        batches.append(texts := list(texts))
        return embed_texts(clap, texts)

    monkeypatch.setattr(Clap, "embed_texts", watched)
    embedder = sonant.Embedder()
    embedder.embed_text(["🙂" * 40] * 2 + ["a dog"] * 40)  # few characters may be many tokens
    embedder.labels(["rain " * 70, "wind"])
    assert sum(map(len, batches)) == 42 + 2 * 4 > 4 * len(batches)
    assert max(sum(map(len, batch)) for batch in batches) <= 128


def test_no_step_waits_for_a_long_text(embedder, every_step, monkeypatch):
    may_end = threading.Event()
    monkeypatch.setattr(Clap, "embed_texts", lambda *_: [np.ones(512)] * may_end.wait(30))
    job = embedder.text_job(["rain " * 500])
    assert [step.items for step in itertools.islice(job.steps(), 5)] == [()] * 5
    may_end.set()
    assert len(list(job.items())) == 1


def test_a_long_classification_is_assembled_in_steps(embedder, every_step):
    job = embedder.classification(hop=0.1).job((np.zeros(30_000), 1000))
    assert sum(step.position == 30 for step in job.steps()) >= len(job.result().windows) == 201


def test_a_used_embedder_works_in_a_forked_child(embedder, made):
    def work():
        sound = made.beeps(12), RATE
        results = embedder.embed(sound), embedder.detect(sound, "beeping"), embedder.embed_text(made.LABELS)
        return as_record(results)

    expected, context = work(), multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(work()))
    child.start()
    try:
        assert receiver.poll(120), "the child hangs"
        assert receiver.recv() == expected
    finally:
        child.kill()
        child.join()


def test_one_text_is_not_read_as_a_list_of_letters(embedder):
    np.testing.assert_array_equal(list(embedder.text_job("rain").items()), embedder.embed_text(["rain"]))


def test_examples_are_heard_once_for_all_the_jobs_of_an_analysis(embedder, made):
    beeps = made.beeps(2)
    analysis = embedder.detection(examples={"alarm": (iter([beeps]), RATE)})
    for _ in range(2):
        assert {event.label for event in analysis.job((beeps, RATE)).result().events} == {"alarm"}


@pytest.mark.parametrize("name", ANALYSES)
@pytest.mark.parametrize("kind", ["job", "stream_job", "batch_job"])
def test_an_abandoned_job_closes_its_file_at_once(embedder, every_step, tmp_path, monkeypatch, name, kind):
    soundfile.write(path := tmp_path / "a.wav", np.zeros(300_000), 1000)
    files, really_open = [], Path.open

    def watched(self, *arguments, **options):
        file = really_open(self, *arguments, **options)
        files.extend([file] if self == path else [])
        return file

    monkeypatch.setattr(Path, "open", watched)
    job = getattr(getattr(embedder, name)(), kind)([path] if kind == "batch_job" else path)
    while not files:
        next(job.steps())
    assert not files[0].closed
    job.steps().close()
    assert files[0].closed
