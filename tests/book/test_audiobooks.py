import io
import json
import re
import shutil
import subprocess
import threading
import time
from dataclasses import replace

import numpy as np
import pysubs2
import pytest
from PIL import Image

import loopback
import sonant
from sonant import InvalidInput, Settings, Synthesizer, Unavailable
from sonant.book import Book, Chapter, Paragraph, Publication, make_audiobook, read_book, script
from sonant.book.narrator import Narrator
from sonant.book.writing import cover as cover_module

TITLES = ["Part One", '../-x "Rain"; a=b #1 \\ [CHAPTER] $(id) é', "Last"]
BODIES = [
    "<h1>I</h1>",
    "<p>Anna walked down to the old mill, and waited by the wheel.</p><p>Nobody came.</p>",
    "<p>Only Bram knew.</p>",
]


def picture(kind):
    file = io.BytesIO()
    Image.new("RGB", (60, 90), "teal").save(file, kind)
    return file.getvalue()


@pytest.fixture(scope="module")
def source(epub):
    manifest = '<item id="c" href="c.jpg" properties="cover-image" media-type="image/jpeg"/>'
    contents = [(f"text/{n}.xhtml", title) for n, title in enumerate(TITLES, 1)]
    return epub(BODIES, contents, manifest=manifest, files={"OPS/c.jpg": picture("jpeg")})


@pytest.fixture(scope="module")
def m4b(source, synthesizer, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(script, "PART_CHARACTERS", 40)  # so that a chapter is of two recordings
        return make_audiobook(source, tmp_path_factory.mktemp("m4b") / "mill.m4b", synthesizer=synthesizer)


@pytest.fixture
def again(m4b, synthesizer, tmp_path, monkeypatch):
    """Makes the book once more, over a copy of the first run."""
    monkeypatch.setattr(script, "PART_CHARACTERS", 40)
    shutil.copytree(m4b.files[0].parent, tmp_path, dirs_exist_ok=True)
    return lambda book, **options: make_audiobook(
        book, tmp_path / "mill.m4b", synthesizer=synthesizer, **options
    )


@pytest.fixture(scope="module")
def ffmpeg(program):
    def run(path, *arguments):
        command = [program("ffmpeg"), "-hide_banner", "-i", path, *arguments, "-"]
        return subprocess.run(command, capture_output=True, check=True)

    return run


def onsets(ffmpeg, path):
    """Where sound starts after the long silence that parts chapters, in seconds."""
    done = ffmpeg(path, "-v", "error", "-vn", "-ar", "24000", "-f", "f32le")
    assert done.stderr == b""
    heard = np.flatnonzero(np.abs(np.frombuffer(done.stdout, "<f4")) > 0.002) / 24_000
    return heard[np.diff(heard, prepend=-9) > 1.8]


def test_an_m4b_has_its_tags_cover_and_chapters(m4b, probe, ffmpeg):
    found = probe(m4b.files[0])
    tags, streams = found["format"]["tags"], {stream["codec_type"]: stream for stream in found["streams"]}
    assert (tags["major_brand"], tags["title"], tags["artist"]) == ("M4B ", "The Mill", "Ann Author")
    assert (streams["audio"]["codec_name"], streams["audio"]["tags"]["language"]) == ("aac", "eng")
    assert streams["video"]["disposition"]["attached_pic"]
    assert ffmpeg(m4b.files[0], "-an", "-c", "copy", "-f", "image2pipe").stdout == picture("jpeg")
    assert [chapter["tags"]["title"] for chapter in found["chapters"]] == TITLES
    marks = [float(chapter["start_time"]) for chapter in found["chapters"]]
    late = onsets(ffmpeg, m4b.files[0]) - marks
    assert ((late >= 0) & (late < 0.05)).all(), late
    assert float(found["chapters"][-1]["end_time"]) == pytest.approx(m4b.duration, abs=0.05)
    assert float(streams["audio"]["duration"]) == pytest.approx(m4b.duration, abs=0.05)


def test_an_m4b_has_the_tags_that_audiobookshelf_reads(source, m4b, again, probe, ffmpeg):
    publication = Publication("A wet tale é.\n\n" * 200, "1895-02-14", "Éditions Wheel", "Mills", "2.5")
    (path,) = again(replace(read_book(source), publication=publication)).files
    found = probe(path)
    tags = {name.lower(): text for name, text in found["format"]["tags"].items()}
    assert tags.items() >= {
        ("description", publication.description), ("date", "1895"), ("publisher", "Éditions Wheel"),
        ("series", "Mills"), ("series-part", "2.5"), ("composer", "Sonant (default)"), ("language", "eng"),
    }  # fmt: skip
    assert found["chapters"] == probe(m4b.files[0])["chapters"]
    assert ffmpeg(path, "-vn", "-f", "md5").stdout == ffmpeg(m4b.files[0], "-vn", "-f", "md5").stdout


def test_recordings_without_word_times_are_spoken_again_only_for_subtitles(source, again, tmp_path):
    """The last release kept no word times."""
    for path in tmp_path.glob(".*/*.words"):
        path.unlink()
    assert again(source).spoken == ()
    assert again(source, chapters=[3], subtitles=tmp_path / "mill.srt").spoken == (3,)
    assert again(source, chapters=[3], subtitles=tmp_path / "mill.vtt").spoken == ()
    assert pysubs2.load(tmp_path / "mill.vtt")[0].plaintext == "Only Bram knew."


def test_an_svg_cover_is_drawn_from_the_books_own_pictures_alone(epub, again, ffmpeg, tmp_path):
    Image.new("RGB", (60, 90), "red").save(tmp_path / "outside.png")
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink" viewBox="0 0 60 90">'
        '<image x:href="art/a%20b.png" width="60" height="90"/>'
        '<rect y="60" width="60" height="30" fill="blue"/>'
        f'<image x:href="{tmp_path}/outside.png" width="60" height="90"/></svg>'
    )
    manifest = '<item id="c" href="c.svg" properties="cover-image" media-type="image/svg+xml"/>'
    book = read_book(
        epub(BODIES[2:], manifest=manifest, files={"OPS/c.svg": svg, "OPS/art/a b.png": picture("png")})
    )
    for cover, top in (book.cover, (0, 128, 128)), (svg.encode(), (255, 255, 255)):
        (path,) = again(replace(book, cover=cover)).files
        drawn = Image.open(io.BytesIO(ffmpeg(path, "-an", "-c", "copy", "-f", "image2pipe").stdout))
        assert drawn.size == pytest.approx((1067, 1600), abs=1)
        assert drawn.getpixel((500, 500)) == pytest.approx(top, abs=4)
        assert drawn.getpixel((500, 1400)) == pytest.approx((0, 0, 255), abs=4)


@pytest.mark.parametrize(
    ("content", "seconds", "cause"),
    [
        ('<filter id="f"><feTurbulence baseFrequency=".1" numOctaves="999999"/></filter>{}', 1, "no answer"),
        ("<g>" * 800 + "{}" + "</g>" * 800, 60, ""),
    ],
    ids=["endless", "deep"],
)
def test_an_svg_cover_cannot_hang_or_crash_the_run(monkeypatch, caplog, content, seconds, cause):
    monkeypatch.setattr(cover_module, "MAX_DRAWING_SECONDS", seconds)
    content = content.format('<rect width="6" height="9" filter="url(#f)"/>')
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 6 9">{content}</svg>'
    assert cover_module.as_cover(svg.encode()) is None
    assert "no cover" in caplog.text and cause in caplog.text


def test_marks_do_not_drift_over_hundreds_of_chapters(source, m4b, again, probe, ffmpeg, tmp_path):
    book = read_book(source)
    chapters = tuple(replace(book.chapters[2], number=n, title=f"第{n}章") for n in range(1, 301))
    (path,) = again(replace(book, chapters=chapters), subtitles=tmp_path / "mill.srt").files
    assert b"chpl" not in path.read_bytes() and b"chpl" in m4b.files[0].read_bytes()  # Nero's list holds 255
    cues = pysubs2.load(tmp_path / "mill.srt")
    assert {cue.plaintext for cue in cues} == {"Only Bram knew."}
    assert onsets(ffmpeg, path) == pytest.approx([cue.start / 1000 for cue in cues], abs=0.1)
    found = probe(path)["chapters"]
    assert [chapter["tags"]["title"] for chapter in found] == [chapter.title for chapter in chapters]
    assert onsets(ffmpeg, path) == pytest.approx(
        [float(chapter["start_time"]) for chapter in found], abs=0.05
    )


def test_progress_moves_within_a_chapter(epub, synthesizer, tmp_path, monkeypatch):
    has_moved, speak = threading.Event(), Narrator.speak

    def end_once_moved(*arguments):
        yield from speak(*arguments)
        assert has_moved.wait(loopback.PATIENCE_SECONDS)

    def note(done, total):
        if 0 < done < total:
            has_moved.set()

    monkeypatch.setattr(Narrator, "speak", end_once_moved)
    make_audiobook(epub(["".join(BODIES[1:])]), tmp_path / "book.m4b", synthesizer=synthesizer, progress=note)
    assert has_moved.is_set()


def test_mp3s_meet_acxs_rules(source, synthesizer, probe, ffmpeg, tmp_path):
    steps = []
    made = make_audiobook(
        source,
        tmp_path / "out",
        subtitles=tmp_path / "out/all.vtt",
        synthesizer=synthesizer,
        progress=lambda *step: steps.append(step),
    )
    lengths = [float(probe(path)["format"]["duration"]) for path in made.files]
    starts = [sum(lengths[:n]) + onsets(ffmpeg, path)[0] for n, path in enumerate(made.files)]
    cues = pysubs2.load(tmp_path / "out/all.vtt")
    assert [cues[n].start / 1000 for n in (0, 1, -1)] == pytest.approx(starts, abs=0.12)
    for path, first in zip(made.files, ["1", "Anna", "Only"], strict=True):
        cue = pysubs2.load(path.with_suffix(".vtt"))[0]
        assert cue.plaintext.split()[0] == first
        assert cue.start / 1000 == pytest.approx(onsets(ffmpeg, path)[0], abs=0.12)
    assert steps == sorted(steps) and steps[0][0] == 0 and steps[-1][0] == steps[-1][1]
    assert len(set(steps)) > len(TITLES)
    assert sorted(tmp_path.rglob("*.mp3")) == list(made.files)
    assert [path.name for path in made.files] == [
        "01 Part One.mp3",
        "02 .. -x Rain ; a=b #1 [CHAPTER] $(id) é.mp3",
        "03 Last.mp3",
    ]
    for number, (path, title) in enumerate(zip(made.files, TITLES, strict=True), 1):
        found = probe(path)
        tags, (audio, cover) = found["format"]["tags"], found["streams"]
        assert [tags[name] for name in ("title", "album", "artist", "track", "language")] == [
            title, "The Mill", "Ann Author", f"{number}/3", "eng",
        ]  # fmt: skip
        assert (audio["sample_rate"], audio["bit_rate"], cover["width"]) == ("44100", "192000", 60)
        frames = ffmpeg(path, "-vn", "-c", "copy", "-f", "framecrc").stdout.decode().splitlines()
        assert {int(line.split(",")[4]) for line in frames if line[0] == "0"} <= {626, 627}
        meter = ffmpeg(path, "-vn", "-af", "astats,ebur128=peak=true", "-f", "null").stderr.decode()
        assert -23 <= float(re.findall(r"RMS level dB: (\S+)", meter)[-1]) <= -18
        assert float(re.findall(r"Peak: +(\S+) dBFS", meter)[-1]) < -3


def test_an_mp3s_subtitles_follow_it_and_are_not_replaced_once_edited(synthesizer, tmp_path):
    def make(title, subtitles="all.srt"):
        book = Book("Mill", (Chapter(1, title, (Paragraph("No."),)),))
        make_audiobook(book, tmp_path, subtitles=tmp_path / subtitles, synthesizer=synthesizer)

    with pytest.raises(InvalidInput, match="Two outputs"):
        make("Rain", "01 Rain.srt")
    make("Rain")
    make("Sun")
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["01 Sun.mp3", "01 Sun.srt", "all.srt"]
    (tmp_path / "01 Sun.srt").write_text("Mine")
    with pytest.raises(InvalidInput, match="no record"):
        make("Sun")
    assert (tmp_path / "01 Sun.srt").read_text() == "Mine"


def test_only_what_changed_is_spoken_again(source, m4b, again):
    assert m4b.spoken == (1, 2, 3)
    same = again(source, lexicon={"Zed": "Zee"})
    assert same.spoken == ()
    assert same.files[0].read_bytes() == m4b.files[0].read_bytes()
    changed = again(source, lexicon={"Bram": "Brahm Stoker"})
    assert changed.spoken == (3,)
    assert changed.duration > m4b.duration
    assert len(list(changed.recordings.glob("*.speech"))) == 4
    for option in ({"speed": 1.2}, {"voice": "onyx"}, {"loudness": -24}, {"bitrate": 32}):
        assert again(source, chapters=[1], **option).spoken == (1,)
    assert again(source, chapters=[2]).spoken == ()


@pytest.mark.parametrize(
    ("cover", "codec"),
    [
        (picture("png"), "png"),
        (picture("gif"), "png"),
        (picture("webp"), "png"),
        (b"\xff\xd8\xffcut", None),
        (b"#EXTM3U\n", None),
        (b'<svg xmlns="http://www.w3.org/2000/svg"><image href="gone.png"/></svg>', None),
        (b'<svg xmlns="http://www.w3.org/2000/svg" width="0" height="0"/>', None),
    ],
    ids=range(7),
)
def test_covers_of_other_kinds(source, again, probe, caplog, cover, codec):
    streams = probe(again(replace(read_book(source), cover=cover)).files[0])["streams"]
    pictures = [(each["codec_name"], each["height"]) for each in streams if each["codec_type"] == "video"]
    assert pictures == ([(codec, 90)] if codec else [])
    assert ("no cover" in caplog.text) == (codec is None) and "Traceback" not in caplog.text


def test_a_failed_run_leaves_the_old_output_and_a_second_run_is_refused(source, m4b, again, tmp_path):
    def interrupt(done, total):
        if done:
            with pytest.raises(Unavailable, match="Another run"):
                again(source)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        again(source, speed=0.9, progress=interrupt)
    assert (tmp_path / "mill.m4b").read_bytes() == m4b.files[0].read_bytes()
    assert not list(tmp_path.rglob("*.part"))


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("a.mp3", {}, "Name an .m4b or .epub file, or a folder"),
        ("none/a.epub", {}, "no folder"),
        ("a.m4b", {"subtitles": "a.txt"}, ".srt or .vtt"),
        ("a.epub", {"subtitles": "none/a.srt"}, "no folder"),
        ("none/a.m4b", {}, "no folder"),
        ("a.m4b", {"chapters": range(2, 10**9)}, "no chapter 4"),
        ("a.m4b", {"speed": 0}, "speed"),
        ("a.m4b", {"voice": "nobody"}, "Unknown voice"),
        ("a.m4b", {"loudness": 3}, "(?i)loudness"),
        ("a", {"bitrate": 100}, "bit rate"),
    ],
)
def test_bad_options_leave_nothing_behind(source, synthesizer, tmp_path, output, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        make_audiobook(source, tmp_path / output, synthesizer=synthesizer, **options)
    assert not list(tmp_path.iterdir())


def test_a_whole_book_in_another_script_is_refused(synthesizer, tmp_path):
    book = Book("Мельница", (Chapter(1, "1", (Paragraph("Было уже поздно."),)),))
    with pytest.raises(InvalidInput, match="Cyrillic"):
        make_audiobook(book, tmp_path / "a.m4b", synthesizer=synthesizer)


def test_a_killed_run_resumes(cli, probe, tmp_path):
    (tmp_path / "mill.md").write_text(
        "# Σ\nλόγος θέλω\n# Two\n\nAnna walked down to the mill, and waited.\n# Three"
    )
    (tmp_path / "mill.m4b").write_bytes(b"old")
    arguments = [
        "book",
        "mill.md",
        "-o",
        "mill.m4b",
        "--chapters",
        "1-2",
        "--json",
        "--subtitles",
        "mill.srt",
    ]
    with subprocess.Popen([*loopback.SONANT, *arguments], cwd=tmp_path) as run:
        while run.poll() is None and not list(tmp_path.glob(".*/*.speech")):
            time.sleep(0.005)
        run.kill()
    assert (tmp_path / "mill.m4b").read_bytes() == b"old"
    done = cli(*arguments, cwd=tmp_path)
    assert json.loads(done.stdout)["spoken"] == [2], done.stderr
    assert re.search(rb"\.mill\.m4b\.recordings keeps 0\.\d MB", done.stderr)
    assert [chapter["tags"]["title"] for chapter in probe(tmp_path / "mill.m4b")["chapters"]] == ["Σ", "Two"]
    assert pysubs2.load(tmp_path / "mill.srt")[-1].plaintext == "Anna walked down to the mill, and waited."


def test_the_list_estimates_lengths(cli, tmp_path):
    path = tmp_path / "mill.txt"
    path.write_text(
        "".join(f"Chapter {n}\n\n{'The old wheel turned round slowly. ' * 100 * n}\n\n" for n in (1, 2, 3))
    )
    lines = cli("book", path, "--list", "--chapters", "1, 3-").stdout.decode().splitlines()
    assert [re.sub(r":\d\d ", " ", line).split() for line in lines[1:]] == [
        ["1", "0:03", "Chapter", "1"],
        ["3", "0:10", "Chapter", "3"],
    ]
    wrong = cli("book", path, "--list", "--chapters", "3-1")
    assert (wrong.returncode, wrong.stderr.count(b"\n")) == (1, 1)
    assert [each.name for each in tmp_path.iterdir()] == ["mill.txt"]


def test_recordings_follow_the_precision_and_not_the_version(source, m4b, again, tmp_path, monkeypatch):
    monkeypatch.setattr(sonant, "__version__", "99.0")
    assert again(source, chapters=[1]).spoken == ()
    other = Synthesizer(Settings(precision="float32"))
    assert make_audiobook(source, tmp_path / "mill.m4b", chapters=[1], synthesizer=other).spoken == (1,)
