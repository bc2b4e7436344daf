"""Searching names, folders and tags."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sonant import Index, InvalidInput
from sonant.index import Summary
from sonant.index.updating.tags import read_tags

from .tagged import TAKE, bext, id3, info, ixml, wave

FOUND_BY = {
    "door creak": "foley/DoorCreak02.wav",
    "closed hi-hat": "kit/ab2closedhihat.wav",
    "footsteps": "foley/foot_step.wav",
    "chopping": "foley/chop1.wav",
    "bubble": "foley/bubbles.wav",
    "cymbal": "kit/cym01.wav",
    "snare": "kit/SNR_3.wav",
    "bass drum": "kit/bd_haus.flac",
    "explosion": "foley/explode.wav",
    "PLUIE D'ETE": "Pluie d'e\u0301te\u0301.wav",
    "дождь": "Сильный Дождь.wav",
    "thunder": "Thunderstorms/ZOOM0042.wav",
    "雨": "大雨音.wav",
    "風": "強風.wav",
    "비": "가을비.wav",
    "ガラス": "カ\u3099ラス割れ.wav",  # glass, as a Mac spells it
    "カラス": "カラスの声.wav",  # crow
    "दिल": "दिल की धड़कन.wav",  # heart
    "दाल": "उबलती दाल.wav",  # lentils
}
NAMESAKES = [
    "bass1.wav",
    "Bass1.wav",
    "bass_1.wav",
    "bass!.wav",
    "bass.wav",
    "bass.ogg",
    "the.wav",
    "!!!.wav",
]
NAMESAKES += ['12" "vinyl".wav', "AND.wav", "v1.2 mix", "kit/01.wav", "foley/01.wav"]
NO_QUOTES = dict.fromkeys(map(ord, '"“”„«»'))
TOP = "/home/rain/library"


@pytest.fixture
def library(stocked):
    files = {f"{TOP}/{name}": {} for name in [*FOUND_BY.values(), *NAMESAKES]}
    return stocked(files | {f"{TOP}/T001.wav": {"tags": "Scene 4\nSeagulls over the harbour"}})


def found(index, text, **options):
    return [hit.path.removeprefix(f"{TOP}/") for hit in index.search(text, **{"by": "name"} | options)]


def test_names_are_found_as_people_write_them(library):
    assert {text: found(library, text)[0] for text in FOUND_BY} == FOUND_BY
    assert [len(found(library, text)) for text in ("ガラス", "カラス", "दिल", "दाल")] == [1] * 4
    assert found(library, "rain") == found(library, "wav") == []  # above the library, and of every file


def test_a_file_s_own_name_finds_it_first(library):
    for name in NAMESAKES:
        assert found(library, name, by=None)[0] == name
    for name in "bd_haus", "bass1", "Bass1", "bass_1", "bass!", "!!!", "the":
        assert Path(found(library, name, by=None)[0]).stem == name


def test_names_that_say_nothing_leave_a_search_by_sound_as_it_is(stocked):
    names = [
        "ZOOM0042",
        "9e1bd07c",
        "dQw4Bd9Sn1cQ",
        "1f0c2a9e-77bd-4c1a-9d3e-0a1b2c3d4e5f",
        "SC12T03B_230412",
    ]
    index = stocked({f"/card/{name}.wav": {} for name in names})
    for text in "kick", "bass drum", "snare", "zoom", "zooming past":
        assert index.search(text) == index.search(text, by="sound")
    assert [hit.path for hit in index.search('"zoom0042" wind')] == ["/card/ZOOM0042.wav"]
    assert [hit.path for hit in index.search('"sc12t03b"')] == ["/card/SC12T03B_230412.wav"]


def test_a_misleading_name_costs_the_other_files_nothing(stocked):
    index = stocked({f"/lib/{name}.wav": {} for name in ("cowbell", "ZOOM0001", "ZOOM0002", "ZOOM0003")})
    by_sound = {hit.path: hit.score for hit in index.search("a cow mooing", by="sound")}
    named, *others = index.search("a cow mooing")
    assert (named.path, len(others)) == ("/lib/cowbell.wav", 3)
    assert all(hit.score >= by_sound[hit.path] - 1e-6 for hit in others)


def test_a_hit_says_what_matched_and_by_picks_the_sources(library):
    (hit,) = library.search("seagull", by="tags")
    assert (hit.matched, hit.tag, hit.weak) == (("tags",), "Seagulls over the harbour", False)
    assert found(library, "seagull") == found(library, "seagull", by="words,name") == ["T001.wav"]
    assert found(library, "bubbles", by="tags") == found(library, "bubbles", by=["words"]) == []
    assert {hit.matched for hit in library.search("bubbles", by="sound")} == {("sound",)}
    with pytest.raises(InvalidInput, match="sound, name, tags, words"):
        library.search("bubbles", by="colour")


def test_quotes_must_match_exactly(library):
    assert found(library, '"over the HARBOUR"', by=None) == ["T001.wav"]
    assert found(library, "“door creak” loud", by=None) == ["foley/DoorCreak02.wav"]
    assert found(library, '"creak door"', by=None) == found(library, '"seagull"', by=None) == []
    assert found(library, '"4 seagulls"') == []  # the end of one tag and the start of the next
    for text in '"DoorCreak"', '"doorcreak"':
        assert found(library, text) == ["foley/DoorCreak02.wav"]


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from([*"\"*:^(){}-+,'\\\0", " AND ", " OR ", " NOT ", "NEAR(", "tags:"]) | st.text())
)
def test_a_query_stays_text(library, pieces):
    text = re.sub('["“”„«»]', '" "', "".join(pieces)[:25])  # empty quotes require nothing
    assert "foley/bubbles.wav" in found(library, f"bubbles {text}", limit=99)
    assert (
        found(library, f'"bubbles {"".join(pieces)[:25].translate(NO_QUOTES)} OR chop"', by="name,words")
        == []
    )


def test_of_identical_files_the_one_that_is_named_is_shown(stocked):
    index = stocked({f"/lib/{name}.wav": {"digest": "ab" * 16} for name in ("a", "thud", "z")})
    for by in None, "name":
        (hit,) = index.search("thuds", by=by)
        assert (hit.path, hit.copies) == ("/lib/thud.wav", ("/lib/a.wav", "/lib/z.wav"))


def test_the_text_copy_follows_the_index_and_can_be_rebuilt(index, sounds, monkeypatch):
    def names(text):
        return [Path(hit.path).name for hit in Index(index.path, index.embedder).search(text, by="name")]

    (sounds / "a.wav").rename(sounds / "gong.wav")
    index.update(sounds)
    assert (names("gong"), names("a")) == (["gong.wav"], [])
    (copy,) = index.path.glob("_search/*.sqlite")
    for damaged in b"", b"not a database" * 99, copy.read_bytes()[:5000]:
        copy.write_bytes(damaged)
        assert names("gong") == ["gong.wav"]
    outdated = copy.read_bytes()
    (sounds / "gong.wav").rename(sounds / "chime.wav")
    index.update(sounds)
    copy.write_bytes(outdated)
    monkeypatch.setattr(os, "access", lambda *_: False)  # as on a read-only disk, even for root
    assert (names("gong"), names("chime"), copy.read_bytes()) == ([], ["chime.wav"], outdated)


def test_wave_files_give_every_kind_of_tag(tmp_path):
    before = bext("Möwen am Kai".encode("cp1252")) + info(b"a comment")
    (path := tmp_path / "a").write_bytes(wave(40, before, ixml(b"salt & spray &lt;3") + id3(b"A title")))
    assert set(read_tags(str(path)).splitlines()) >= {
        "Möwen am Kai",
        "a comment",
        "salt & spray <3",
        "A title",
    }
    path.write_bytes(TAKE)
    assert read_tags(str(path)) == "Harbour foghorn\nwindy morning"
    path.write_bytes(wave(40, after=ixml(b"<a><![CDATA[" * 50_000)[:-99]))
    assert read_tags(str(path)) == ""


def test_the_names_of_a_recorder_s_fields_are_no_tags(tmp_path):
    """Or "tape", "speed" and "note" would match every take."""
    fields = (
        "SPEED=025.000-ND,TAKE=01,UBITS=$0000A1F0,SCENE=Harbour,TAPE=230412,CIRCLED=FALSE,NOTE=wind, gulls"
    )
    description = "".join(f"s{field}\r\n" for field in fields.split(",", 6))
    (path := tmp_path / "a").write_bytes(wave(40, bext(description.encode())))
    assert read_tags(str(path)) == "Harbour\nwind, gulls"


@pytest.mark.parametrize("format", ["FLAC", "OGG", "MP3", "AIFF"])
def test_other_formats_give_their_tags(tmp_path, format):
    with soundfile.SoundFile(tmp_path / "a", "w", 44_100, 1, format=format) as file:
        file.title, file.comment = "Café terrace", "cups and chatter"
        file.write(np.sin(np.arange(44_100)) / 2)
    tags = read_tags(str(tmp_path / "a"))
    assert "cups and chatter" in tags and "terrace" in tags and "sndfile" not in tags


def test_a_new_file_is_found_by_its_tags_and_a_retagged_one_by_its_new_ones(index, tmp_path):
    for description, gone in (b"foghorn", "bell"), (b"bell buoy", "foghorn"):
        (tmp_path / "take.wav").write_bytes(wave(40, bext(description), ixml(description)))
        index.update(tmp_path / "take.wav")
        assert [hit.tag for hit in index.search(description.decode(), by="name")] == [description.decode()]
        assert index.search(gone, by="name") == []


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_index_gains_tags_and_embeds_nothing(index, tmp_path, version):
    """Commits 65df698 and cc5aefb wrote the samples, from TAKE. Only the path was changed."""
    (take := tmp_path / "ZOOM0042.wav").write_bytes(TAKE)
    os.utime(take, ns=(1_700_000_000 * 10**9,) * 2)
    (part,) = shutil.copytree(Path(__file__).with_name(f"version_{version}_tagged"), index.path).iterdir()
    pq.write_table((old := pq.read_table(part)).set_column(0, "path", pa.array([str(take)])), part)
    assert (index.describe().format, len(index.search("zoom 0042", by="name"))) == (version, 1)
    assert index.search("foghorn", by="name") == []

    assert (index.update(take), index.embedder.heard) == (Summary(unchanged=1), [])
    assert [hit.tag for hit in index.search("foghorn", by="name")] == ["Harbour foghorn"]
    new = pandas.read_parquet(index.path)
    assert (index.describe().format, new.embedding[0].tolist()) == (3, old["embedding"][0].as_py())
