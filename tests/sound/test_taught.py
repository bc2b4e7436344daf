"""Sounds that are taught by clips and saved, through every interface."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import sonant
from sonant import InvalidInput, NotFound
from sonant.sound.results import Tally
from sonant.sound.taught.scorer import discriminant, everyday
from sonant_client import Client, InvalidRequest

RATE = 48_000
VERSION_1 = Path(__file__).with_name(
    "taught_version_1"
)  # the oven of `teacher`, as the first format saved it


def beeps(pitch):
    time = np.arange(2 * RATE) / RATE
    noise = np.random.default_rng(pitch).normal(0, 1e-3, len(time))
    return 0.3 * np.sin(2 * np.pi * pitch * time) * (time % 0.5 < 0.2) + noise, RATE


def knocks(seed):
    time = np.arange(2 * RATE) / RATE
    return np.random.default_rng(seed).normal(0, 0.2, len(time)) * np.exp(-40 * (time % 0.4)), RATE


def embedder_in(folder):
    return sonant.Embedder(sonant.Settings(data_dir=folder))


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    embedder = embedder_in(tmp_path_factory.mktemp("taught"))
    embedder.teach("Café oven", [beeps(860), beeps(880), beeps(900)], [knocks(0)])
    return embedder


@pytest.fixture
def copy(tmp_path):
    """An embedder that may spoil its saved sound, and that sound's file."""
    shutil.copytree(VERSION_1, tmp_path / "sounds")
    return embedder_in(tmp_path), next((tmp_path / "sounds").iterdir())


def test_teaching_reports_on_clips_held_out(teacher):
    (sound,) = teacher.sounds()
    assert (sound.name, sound.clips, sound.own, sound.counter_examples) == (
        "Café oven",
        3,
        Tally(3, 3),
        Tally(1, 0),
    )
    assert sound.others.matched < 0.02 * sound.others.tried


def test_the_name_is_a_label_however_it_is_typed(teacher):
    recording = np.concatenate([knocks(1)[0], np.zeros(2 * RATE), beeps(870)[0]]), RATE
    names = ["CAFÉ_OVEN", " cafe\u0301  oven"]
    events = teacher.detect(recording, names).events
    assert sorted(event.label for event in events) == sorted(names)
    assert (events[0].start, events[0].end) == pytest.approx((4, 5.7), abs=0.25)
    for source, is_oven in [(beeps(870), True), (knocks(1), False)]:
        heard = teacher.classify(source, ["café oven", "rain"])
        assert (heard.fits and heard.scores[0].label == "café oven") == is_oven


def test_the_name_is_a_query(teacher, tmp_path):
    (library := tmp_path / "library").mkdir()
    for name, sound in {"take1.wav": knocks(1), "take2.wav": beeps(870), "take3.wav": knocks(2)}.items():
        soundfile.write(library / name, *sound)
    index = sonant.Index(tmp_path / "index", teacher)
    index.update([library])
    first, *others = index.search("CAFÉ oven")
    assert (Path(first.path).name, first.weak) == ("take2.wav", False)
    assert [each.weak for each in others] == [True, True]


def test_the_first_format_opens(copy):
    embedder, _ = copy
    assert [event.label for event in embedder.detect(beeps(870), "café oven").events] == ["café oven"]


@pytest.mark.parametrize(
    ("change", "cause"), [("version", "newer Sonant"), ("model", "under the model"), ("cut", "damaged")]
)
def test_a_sound_that_cannot_be_used_is_refused_and_kept(copy, change, cause):
    embedder, path = copy
    stored = dict(np.load(path))
    if change == "cut":
        path.write_bytes(path.read_bytes()[:999])
    elif change == "version":
        np.savez(path, **stored | {"version": 2})
    else:
        np.savez(
            path, **stored | {"sound": json.dumps(json.loads(str(stored["sound"])) | {"model": "other"})}
        )
    before = path.read_bytes()
    with pytest.raises(InvalidInput, match=cause):
        embedder.detect(beeps(870), "café oven")
    with pytest.raises(InvalidInput, match=cause):
        embedder.taught_scorer("café oven")
    assert path.read_bytes() == before
    embedder.remove_sound("café oven")
    with pytest.raises(NotFound):
        embedder.remove_sound("café oven")


@pytest.mark.parametrize(
    ("name", "clips", "replace", "cause"),
    [
        ("café oven", [knocks(0)], False, "already saved"),
        ("café oven", [b"text"], True, "Clip 1 of 'café oven': The file is not audio"),
        ("gate", [], False, "no clips"),
        *(
            (name, [knocks(0)], False, "cannot be a sound's name")
            for name in ("", "_", "a,b", "a" * 65, "\udcff")
        ),
    ],
)
def test_bad_teaching_changes_nothing(copy, name, clips, replace, cause):
    embedder, path = copy
    before = path.read_bytes()
    with pytest.raises(InvalidInput, match=cause):
        embedder.teach(name, clips, replace=replace)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]


@settings(max_examples=10)
@given(st.integers(0, 400), st.integers(1, 6))
def test_a_sound_matches_its_clips_even_if_another_has_the_same(row, count):
    noise = np.random.default_rng(row).normal(0, 0.01, (count, 512)).astype(np.float32)
    clips = everyday()[row] + noise
    assert (discriminant().fit(clips, others=[clips]).logits(clips) > 0).all()


def test_the_sdk_teaches_a_server(start_server, tmp_path):
    with Client(start_server(data_dir=tmp_path).url) as client:
        sound = client.teach("../oven", [beeps(860), beeps(880)], knocks(0))
        assert (sound.own.matched, sound.counter_examples.tried) == (2, 1)
        assert client.sounds() == [sound]
        assert [event.label for event in client.detect(beeps(870), ["../oven"]).events] == ["../oven"]
        with pytest.raises(InvalidRequest, match="already saved"):
            client.teach("../oven", beeps(860))
        assert [path.parent.name for path in tmp_path.rglob("*.npz")] == ["sounds"]
        assert client.remove_sound("../oven") == []


def test_the_command_teaches_lists_and_removes(cli, tmp_path):
    (tmp_path / "clips").mkdir()
    for name, source in {"clips/a.wav": beeps(860), "clips/b.wav": beeps(880), "not.wav": knocks(0)}.items():
        soundfile.write(tmp_path / name, *source)

    def run(*arguments):
        return cli("sounds", *arguments, cwd=tmp_path, env={"SONANT_DATA_DIR": tmp_path})

    assert b"found 2 of its 2 clips" in run("teach", "oven", "clips", "--not", "not.wav").stdout
    assert json.loads(run("--json").stdout)["counter_examples"] == {"tried": 1, "matched": 0}
    assert run("remove", "oven").returncode == 0
    assert not list((tmp_path / "sounds").iterdir())
