import os
import shutil
from pathlib import Path

import numpy as np
import pandas
import pyarrow.parquet as pq
import pytest
import xxhash

from sonant import InvalidInput, NotFound, Unavailable
from sonant.index import Index, Summary, Watcher
from sonant.index.stored import parts
from sonant.index.stored.folder import locked

SAMPLE = Path(__file__).parent / "version_1"


def test_pandas_and_duckdb_read_a_row_per_window(index, record, spans, tmp_path):
    short = record(tmp_path / "sounds/no extension", "noise")
    record(tmp_path / "sounds/deep/longer.wav", 880, 12)
    record(tmp_path / "sounds/.trash/hidden.wav", 880)
    (tmp_path / "sounds/notes.txt").write_text("not a sound")
    (tmp_path / "sounds/dead link.wav").symlink_to("nowhere")
    os.mkfifo(tmp_path / "sounds/pipe")
    errors = {}
    summary = index.update(tmp_path / "sounds", watcher=Watcher(errors.__setitem__))

    assert summary == Summary(embedded=2, unreadable=1, not_audio=1)
    assert list(errors) == [str(tmp_path / "sounds/dead link.wav")]
    assert spans() == [
        ("sounds/deep/longer.wav", 0, 10),
        ("sounds/deep/longer.wav", 2, 12),
        ("sounds/no extension", 0, 1),
    ]
    row = pandas.read_parquet(index.path).set_index("path").loc[str(short)]
    assert row.digest == xxhash.xxh128(short.read_bytes()).hexdigest()
    np.testing.assert_allclose(row.embedding, index.embedder.embed(short).embedding, atol=1e-6)
    metadata = pq.read_metadata(index.path / "part-00000.parquet").metadata
    assert metadata[b"sonant.format_version"] == b"3"
    assert metadata[b"sonant.model"].startswith(b"laion/clap-htsat-fused@365dea6")


def test_changes_are_brought_up_to_date(index, record, spans, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_ROWS", 2)
    sounds = tmp_path / "sounds"
    for number, name in enumerate("abc", 1):
        record(sounds / name, 300 * number)
    index.update(sounds)
    before = (index.path / "part-00000.parquet").stat().st_mtime_ns
    assert index.update(sounds) == Summary(unchanged=3)
    assert (index.path / "part-00000.parquet").stat().st_mtime_ns == before

    record(sounds / "a", "noise", 2)
    (sounds / "b").unlink()
    record(sounds / "d", 440)
    assert index.update(sounds) == Summary(embedded=2, unchanged=1, removed=1)
    assert spans() == [("sounds/a", 0, 2), ("sounds/c", 0, 1), ("sounds/d", 0, 1)]
    assert {Path(hit.path).name for hit in index.nearest(np.ones(512))} == {"a", "c", "d"}


def test_other_folders_stay_until_they_are_forgotten(index, record, spans, tmp_path):
    index.update(record(tmp_path / "sounds 2/a", 440).parent)
    (tmp_path / "sounds 2").rename(tmp_path / "unplugged")
    (tmp_path / "sounds").mkdir()
    with pytest.raises(NotFound, match="connected"):
        index.update(tmp_path / "sounds 2")
    assert index.update(tmp_path / "sounds") == Summary()
    assert spans() == [("sounds 2/a", 0, 1)]
    assert index.update(tmp_path / "sounds", prune=True) == Summary()
    assert spans() == [("sounds 2/a", 0, 1)]
    assert index.forget(tmp_path / "sounds 2") == 1
    assert spans() == index.nearest(np.ones(512)) == []


def test_an_index_inside_its_library_is_not_indexed(index, record, tmp_path):
    record(tmp_path / "a", 440)
    index.update(tmp_path)
    assert index.update(tmp_path) == Summary(unchanged=1)


def test_what_is_not_this_index_is_left_alone(index, record, tmp_path):
    sounds = record(tmp_path / "sounds/a", 440).parent
    with pytest.raises(InvalidInput, match="not an index"):
        Index(sounds).update(sounds)
    assert [path.name for path in sounds.iterdir()] == ["a"]

    index.update(sounds, hop=5)
    with pytest.raises(InvalidInput, match="hop of 5 s"):
        index.update(sounds, hop=2)
    with locked(index.path), pytest.raises(Unavailable, match="Another process"):
        index.update(sounds)
    pandas.DataFrame({"price": [1]}).to_parquet(index.path / "sales.parquet")
    with pytest.raises(InvalidInput, match="not written by Sonant"):
        index.update(sounds)


def test_models_are_never_mixed(index, record, tmp_path):
    sound = record(tmp_path / "sounds/a", 440)
    other = Index(shutil.copytree(SAMPLE, tmp_path / "other"), index.embedder)
    for use in (other.update, other.search_like, lambda _: other.search("dog")):
        with pytest.raises(InvalidInput, match="model sample@1"):
            use(sound)
    index.update(sound)
    shutil.copy(SAMPLE / "part-00000.parquet", index.path / "part-00001.parquet")
    with pytest.raises(InvalidInput, match="cannot be compared"):
        index.nearest(np.ones(512))


def test_a_later_format_and_a_damaged_part_are_named(index):
    part = shutil.copytree(SAMPLE, index.path) / "part-00000.parquet"
    whole = part.read_bytes()
    pq.write_table(pq.read_table(part).replace_schema_metadata({"sonant.format_version": "4"}), part)
    with pytest.raises(InvalidInput, match="version 4"):
        index.nearest(np.ones(512))
    for damaged in (whole[:-100], whole[:2000] + b"flip" + whole[2004:]):
        part.write_bytes(damaged)
        with pytest.raises(InvalidInput, match=r"part-00000\.parquet in the index is damaged"):
            index.nearest(np.ones(512))


def test_a_name_that_is_not_text_is_a_failure_that_can_be_shown(index, sounds):
    try:
        shutil.copy(sounds / "a.wav", os.fsencode(sounds) + b"/caf\xe9.wav")
    except OSError:
        pytest.skip("needs a file system that takes any bytes as a name")
    assert index.update(sounds) == Summary(unchanged=3, unreadable=1)
    (failure,) = index.describe().failed
    assert (failure.path, "not UTF-8" in failure.reason) == (f"{sounds}/caf\ufffd.wav", True)


def test_a_folder_is_found_however_its_accents_are_typed(index, record, tmp_path):
    index.update(record(tmp_path / "e\u0301te\u0301/a.wav", 440).parent)  # as a Mac may store it
    assert len(index.nearest(np.ones(512), under=tmp_path / "\xe9t\xe9")) == 1


def test_a_link_that_leads_to_itself_is_named(index, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(NotFound, match="loop"):
        index.update(tmp_path / "loop")
