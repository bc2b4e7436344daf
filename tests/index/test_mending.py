"""What is wrong in older indexes: rows of badly mixed files, and rows from bins.

The samples were made of SOUNDS, in /tmp/library, with the stock model. Commit 65df698 wrote
`version_1_channels` from all but `fresh.wav`. Then that was added, `drive` was unplugged, and commit cc5aefb
updated `sounds`, before and after `gone.wav` was deleted. That gave `version_2`.
"""

import os
import shutil
import wave
from pathlib import Path

import numpy as np
import pandas
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import soundfile

from sonant.index import Index, Summary

HERE = Path(__file__).parent
SAMPLES = {1: "version_1_channels", 2: "version_2"}
WRONG = ["dead.wav", "inverted copy.wav", "inverted late.wav"]  # "inverted.wav" has the copy's content
RATE = 16_000
MTIME_NS = 1_700_000_000 * 10**9


def buzz(period, seconds, *gains):
    """A sawtooth, with a channel for each gain. Integers make it the same on every machine."""
    return np.outer((np.arange(seconds * RATE) % period * 2 - period) * (3000 // period), gains)


SOUNDS = {
    "sounds/mono.wav": buzz(30, 1, 2),
    "sounds/stereo.wav": buzz(40, 12, 3, 2),
    "sounds/inverted.wav": buzz(50, 1, 2, -2),
    "sounds/inverted copy.wav": buzz(50, 1, 2, -2),
    "sounds/dead.wav": buzz(60, 1, 0, 2),
    "sounds/inverted late.wav": np.vstack([buzz(70, 12, 2, 2), buzz(70, 8, 2, -2)]),
    "sounds/gone.wav": buzz(80, 1, 2, -2),
    "sounds/fresh.wav": buzz(90, 1, 2, -2),
    "sounds/#recycle/deleted.wav": buzz(100, 60, 2),
    "sounds/@Recently-Snapshot/monday/mono.wav": buzz(30, 1, 2),
    "drive/far.wav": buzz(110, 1, -2, 2),
}


def write(top, names):
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(top / name), "wb") as file:
            file.setparams((SOUNDS[name].shape[1], 2, RATE, 0, "NONE", ""))
            file.writeframes(SOUNDS[name].astype("<i2").tobytes())
        os.utime(top / name, ns=(MTIME_NS, MTIME_NS))


def restore(sample, index, top):
    """Copy a sample, with its paths leading to this test's folder."""
    shutil.copytree(HERE / sample, index.path)
    for part in [*index.path.glob("*.parquet"), *index.path.glob("_removed/*")]:
        rows = pq.read_table(part)
        paths = pc.replace_substring(rows["path"], "/tmp/library", str(top))
        pq.write_table(rows.set_column(0, "path", paths), part)


@pytest.fixture(params=SAMPLES)
def old(request, index, tmp_path):
    """The rows of an old index, whose files are in place but for `gone.wav` and the drive."""
    restore(SAMPLES[request.param], index, tmp_path)
    rows = pandas.read_parquet(index.path)
    indexed = {str(Path(path).relative_to(tmp_path)) for path in rows.path}
    write(tmp_path, indexed - {"drive/far.wav"})
    return rows


def vectors(rows, name):
    return np.stack(rows[rows.path.str.endswith(name)].sort_values("start").embedding)


def wrong_names(index):
    """The files within reach whose rows are not what the model makes of them today."""
    rows, wrong = pandas.read_parquet(index.path), set()
    for path in filter(Path.exists, map(Path, set(rows.path))):
        fresh = [window.embedding for window in index.embedder.embed(path).windows]
        if np.vecdot(vectors(rows, str(path)), fresh).min() < 0.995:
            wrong.add(path.name)
    return wrong


def test_an_update_mends_just_the_wrong_rows_and_only_once(index, old, tmp_path):
    (tmp_path / "sounds/gone.wav").unlink(missing_ok=True)
    assert wrong_names(index) == {*WRONG, "inverted.wav"}
    summary = index.update(tmp_path / "sounds")
    assert (summary.mended, summary.embedded, sorted(index.embedder.heard)) == (4, 0, WRONG)
    assert wrong_names(index) == set()
    new = pandas.read_parquet(index.path)
    for name in "sounds/mono.wav", "stereo.wav", "far.wav":
        np.testing.assert_array_equal(vectors(new, name), vectors(old, name))

    parts = {part: part.read_bytes() for part in index.path.glob("*.parquet")}
    assert index.update(tmp_path / "sounds") == Summary(unchanged=summary.unchanged)
    assert (len(index.embedder.heard), parts) == (3, {part: part.read_bytes() for part in parts})


def test_files_that_were_out_of_reach_are_mended_when_they_are_back(index, old, tmp_path):
    (tmp_path / "sounds/gone.wav").unlink(missing_ok=True)
    index.update(tmp_path / "sounds")
    index.embedder.heard.clear()
    write(tmp_path, ["drive/far.wav", "sounds/gone.wav"])
    assert index.update(tmp_path / "sounds").mended >= 1
    assert (sorted(index.embedder.heard), wrong_names(index)) == (["far.wav", "gone.wav"], set())


def test_a_library_that_has_moved_is_mended_at_its_new_place(index, old, tmp_path):
    summary = index.update((tmp_path / "sounds").rename(tmp_path / "new"))
    assert (summary.moved, summary.embedded, summary.left_behind) == (7, 0, 0)
    assert "stereo.wav" not in index.embedder.heard
    assert wrong_names(index) == set()
    assert index.folders() == [f"{tmp_path}/drive", f"{tmp_path}/new"]


def test_mending_that_is_killed_is_resumed(index, tmp_path, at_each_step):
    restore("version_2", index, tmp_path)
    write(tmp_path, set(SOUNDS) - {"drive/far.wav", "sounds/gone.wav"})
    for _ in at_each_step(lambda: index.update(tmp_path / "sounds")):
        index.embedder.heard.clear()
        index.update(tmp_path / "sounds")
        assert set(index.embedder.heard) <= {*WRONG, "inverted.wav"}
        rows = pandas.read_parquet(index.path)
        assert (len(rows), rows.path[rows.lost_seconds.isna()].tolist()) == (
            10,
            [f"{tmp_path}/drive/far.wav"],
        )


def test_a_damaged_file_of_format_1_is_heard_again_for_its_times(index, tmp_path):
    path = tmp_path / "long.mp3"
    soundfile.write(path, np.random.default_rng(0).uniform(-0.3, 0.3, 3 * 44_100), 44_100)
    path.write_bytes(path.read_bytes()[:8000] + bytes(range(200)) * 10 + path.read_bytes()[10_000:])
    index.update(path)
    rows = pq.read_table(part := index.path / "part-00000.parquet")
    pq.write_table(rows.set_column(8, "lost_seconds", pa.nulls(len(rows), pa.float64())), part)
    assert index.update(path) == Summary(unchanged=1, mended=1)
    assert [each.path for each in index.describe().damaged] == [str(path)]


@pytest.mark.parametrize("sample", SAMPLES.values())
def test_an_old_index_opens_whole_with_its_files_unplugged(index, record, tmp_path, sample):
    restore(sample, index, tmp_path)
    before = pandas.read_parquet(index.path)
    for _ in "before", "after":
        for row in before.itertuples():
            (hit,) = index.nearest(row.embedding, 1, under=row.path)
            assert (hit.path, hit.score) == (row.path, pytest.approx(1, abs=1e-5))
        assert index.update(record(tmp_path / "other.wav", 440)).removed == 0
    after = pandas.read_parquet(index.path).set_index(["path", "start"]).sort_index()
    before = before.set_index(["path", "start"]).sort_index()
    pandas.testing.assert_frame_equal(
        after.drop(f"{tmp_path}/other.wav")[before.columns], before, check_dtype=False
    )


def test_the_next_update_drops_the_rows_from_bins(index, old, tmp_path):
    def found():
        hits = Index(index.path).nearest(vectors(old, "deleted.wav")[0], 100)
        return {os.path.relpath(path, tmp_path) for hit in hits for path in (hit.path, *hit.copies)}

    before = found()
    assert index.update(tmp_path / "sounds").removed == 2
    assert before - found() == {"sounds/#recycle/deleted.wav", "sounds/@Recently-Snapshot/monday/mono.wav"}
    assert index.folders() == [f"{tmp_path}/drive", f"{tmp_path}/sounds"]
    assert "deleted.wav" not in index.embedder.heard
