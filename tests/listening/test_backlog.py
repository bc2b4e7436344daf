"""Falling behind, by a clock that the tests move."""

from types import SimpleNamespace

import numpy as np
import pytest

from sonant import limits
from sonant.listening import Notice, SoundEnded, backlog

SILENCE = np.zeros(1600, np.float32)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(backlog, "time", clock)
    return clock


def arrive(session, clock, samples):
    for piece in samples.reshape(-1, 1600):
        clock.now += 0.1
        assert not session.backlog.is_full
        session.backlog.add(piece, 16_000)


def test_live_audio_that_waits_too_long_is_skipped_and_later_times_stay_right(listener, alarm, clock):
    session = listener.session(alarm.label)
    arrive(session, clock, np.zeros(100 * 16_000, np.float32))
    arrive(session, clock, alarm.samples / np.float32(2**15))
    session.backlog.end()
    reports = list((job := session.job()).items())
    skipped, behind, caught_up = (report for report in reports if isinstance(report, Notice))
    assert (skipped.kind, behind.kind, caught_up.kind) == ("skipped", "behind", "caught_up")
    assert skipped.time == 0 and 107 - limits.MAX_BACKLOG_SECONDS <= skipped.seconds < 100
    assert behind.seconds == pytest.approx(107 - skipped.seconds, abs=0.3)
    (event,) = (report for report in reports if isinstance(report, SoundEnded))
    assert (event.start, job.result()) == (pytest.approx(103, abs=0.2), pytest.approx(107))


def test_skipping_hides_no_outage_and_does_not_count_it_as_skipped(listener, clock):
    session = listener.session("dog")
    arrive(session, clock, np.tile(SILENCE, 100))
    session.backlog.interrupt(backlog.Break("disconnected", reason="unplugged"))
    session.backlog.interrupt(backlog.Break("reconnected", 3600))
    arrive(session, clock, np.tile(SILENCE, 500))
    session.backlog.end()
    notices = [(each.kind, each.time, each.seconds) for each in session.job().items()]
    assert notices[:3] == [("skipped", 0, 10), ("disconnected", 10, 0), ("reconnected", 10, 3600)]
    assert notices[3] == (
        "skipped",
        3610,
        pytest.approx(48, abs=0.3),
    )  # two backlogs less 1 s each, less 10 s


def test_a_recording_is_made_to_wait_and_loses_nothing(listener, clock):
    session, count = listener.session("dog"), 0
    for step in (job := session.job()).steps():
        assert not step.items
        while count < 700 and not session.backlog.is_full:
            session.backlog.add(SILENCE, 16_000)
            count += 1
        assert count / 10 - step.position < limits.MAX_BACKLOG_SECONDS + 0.3
        clock.now += 1  # far slower than the audio
        if count == 700:
            session.backlog.end()
    assert job.result() == 70


def test_a_live_source_that_opened_with_a_burst_is_still_told_that_it_is_behind(listener, clock):
    session, kinds, has_stalled = listener.session("dog"), [], False
    while not session.backlog.is_full:
        session.backlog.add(SILENCE, 16_000)
    for step in session.job().steps():
        kinds += [report.kind for report in step.items]
        if session.is_idle:
            session.backlog.end() if has_stalled else arrive(session, clock, np.tile(SILENCE, 50))
            has_stalled = True
    assert kinds == ["behind", "caught_up"]
