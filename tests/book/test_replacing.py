"""An audiobook replaces only the file that was named, or what it can make again."""

import shutil

import pytest

from sonant import InvalidInput
from sonant.book import Book, Chapter, Paragraph, make_audiobook

MILL = "# Rain\n\nAnna walked down to the old mill.\n\n# Sun\n\nNobody came.\n"
SEA = "# Rain\n\nThe ship left at dawn.\n\n# Sun\n\nIt never returned.\n"


@pytest.fixture
def make(synthesizer, tmp_path, monkeypatch):
    """`make("a/book.md", text)` saves the text and speaks it, in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def run(name, text, output=None, **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return make_audiobook(name, output, synthesizer=synthesizer, **options)

    return run


def results(folder):
    kinds = (".m4b", ".mp3", ".speech")
    return {path: path.read_bytes() for path in folder.rglob("*") if path.suffix in kinds}


@pytest.mark.parametrize("output", [None, "mp3s"])
def test_another_book_of_the_same_name_destroys_nothing(make, tmp_path, output):
    make("a/book.md", MILL, output)
    before = results(tmp_path)
    for name, text in [("b/book.md", SEA), ("a/book.md", SEA), ("b/book.md", MILL.replace("Anna", "Bram"))]:
        with pytest.raises(InvalidInput, match="no record of making it"):
            make(name, text, output)
    assert results(tmp_path) == before


@pytest.mark.parametrize(
    ("story", "novel"),
    [
        (
            "She went to the door of the house.",
            "She went out. He ran to the shore of the lake. The door was shut, and the house was dark.",
        ),
        ("राम की माला काली है।", "रमा को मीलों की रोमा के मेले में कीलें मिली हैं।"),
    ],
)
def test_a_longer_book_with_the_same_common_words_is_another_book(make, story, novel):
    make("book.txt", story, language="en-us" if story.isascii() else "hi", voice="default")
    with pytest.raises(InvalidInput, match="no record of making it"):
        make("book.txt", novel, language="en-us" if story.isascii() else "hi", voice="default")


@pytest.mark.parametrize("output", [None, "mp3s"])
def test_a_book_that_was_moved_or_corrected_replaces_its_own(make, tmp_path, output):
    make("a/book.md", MILL, output)
    assert make("b/book.md", MILL, output).spoken == ()
    assert make("b/book.md", MILL.replace("Nobody", "No one"), output).spoken == (2,)
    assert len(list(tmp_path.rglob("*.speech"))) == 2


@pytest.mark.parametrize("output", [None, "mp3s"])
def test_a_file_that_was_edited_since_is_kept(make, output):
    file = make("book.md", MILL, output).files[0]
    file.write_bytes(mastered := file.read_bytes() + b"mastered")
    with pytest.raises(InvalidInput, match="as it is now"):
        make("book.md", MILL, output)
    assert file.read_bytes() == mastered


def test_a_second_book_keeps_the_firsts_recordings(make, tmp_path):
    make("mill.md", MILL, "mp3s")
    make("sea.md", SEA.replace("Rain", "Port").replace("Sun", "Storm"), "mp3s")
    make("mill.md", MILL, "both.m4b")
    make("sea.md", SEA, "both.m4b")
    assert len(list(tmp_path.glob("mp3s/*.mp3"))) == 4
    assert make("mill.md", MILL, "mp3s").spoken == make("mill.md", MILL, "both.m4b").spoken == ()


def test_a_few_chapters_shrink_only_an_m4b_that_is_named(make, probe):
    make("book.md", MILL, chapters=[2])
    (file,) = make("book.md", MILL).files
    with pytest.raises(InvalidInput, match=r"leaves out\. To replace it, name it with -o"):
        make("book.md", MILL, chapters=[2])
    assert len(probe(file)["chapters"]) == 2
    make("book.md", MILL, file, chapters=[2])
    assert len(probe(file)["chapters"]) == 1


def test_outdated_mp3s_leave_the_folder_and_no_other_file_does(synthesizer, tmp_path):
    def make(*titles, name="Mill", **options):
        chapters = tuple(Chapter(n, title, (Paragraph("Yes."),)) for n, title in enumerate(titles, 1))
        make_audiobook(Book(name, chapters), tmp_path, synthesizer=synthesizer, **options)
        return sorted(path.stem for path in tmp_path.glob("*.mp3"))

    make("Rain", "Sun", "Snow")
    shutil.copy(tmp_path / "02 Sun.mp3", tmp_path / "02 Sun, edited.mp3")
    (tmp_path / "01 Song.mp3").write_bytes(b"theirs")
    theirs = ["01 Song", "02 Sun, edited"]
    assert make("Rain", "Été", chapters=[2]) == sorted(["01 Rain", "02 Été", "03 Snow", *theirs])
    assert make("Rain", "Été") == sorted(["01 Rain", "02 Été", *theirs])
    assert len(list(tmp_path.glob(".recordings/*.outdated"))) == 2
    for title, name in ("Song", "Mill"), ("Rain", "Another book"):
        with pytest.raises(InvalidInput, match=f"01 {title}.mp3 exists"):
            make(title, name=name)
    assert (tmp_path / "01 Song.mp3").read_bytes() == b"theirs"


def test_the_book_is_not_its_own_output(epub, synthesizer, tmp_path):
    source = epub(["<p>It was late.</p>"])
    shutil.unpack_archive(source, tmp_path / "mill.epub", "zip")
    for book in tmp_path / "mill.epub", shutil.copy(source, tmp_path / "mill.m4b"):
        with pytest.raises(InvalidInput, match="the book itself"):
            make_audiobook(book, book, synthesizer=synthesizer)


def test_the_command_does_not_replace_an_audiobook_that_was_not_named(cli, tmp_path):
    (tmp_path / "mill.md").write_text(MILL)
    (tmp_path / "mill.m4b").write_bytes(b"bought")
    done = cli("book", "mill.md", cwd=tmp_path)
    assert (done.returncode, b"name it with -o" in done.stderr) == (1, True)
    assert results(tmp_path) == {tmp_path / "mill.m4b": b"bought"}
