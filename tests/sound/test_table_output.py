"""What `sonant detect -o` writes, and what it must leave alone."""

import csv
import os
import shutil
import subprocess

import pytest
import soundfile

import loopback

BEEPS = ("-l", "an alarm beeping")


@pytest.fixture
def detect(cli, made, tmp_path, monkeypatch):
    """The command, in a folder that holds a.wav."""
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", made.beeps(2), 48_000)
    return lambda *arguments, **options: cli("detect", *arguments, **options)


def test_a_raven_box_stays_within_the_files_own_range(detect, made, tmp_path):
    highest = {1000: 500, 11_025: 5512.5, 22_050: 11_025, 96_000: 14_000}
    for rate in highest:
        soundfile.write(f"{rate}.wav", made.beeps(2, rate), rate)
    options = (*BEEPS, "--threshold", 1e-6, "--format", "raven")
    detect(".", *options, "-o", "out")
    tables = {rate: (tmp_path / f"out/{rate}.wav.selections.txt").read_text() for rate in highest}
    piped = detect("-", *options, input=(tmp_path / "1000.wav").read_bytes()).stdout.decode()
    for rate, table in [*tables.items(), (1000, piped)]:
        rows = csv.DictReader(table.splitlines(), delimiter="\t")
        assert {(float(row["Low Freq (Hz)"]), float(row["High Freq (Hz)"])) for row in rows} == {
            (50, highest[rate])
        }


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("output", ["clip", "out/a.wav.csv", "out"])
@pytest.mark.parametrize("role", [("--example", "x=clip"), ("clip",)], ids=["example", "recording"])
def test_no_input_is_overwritten(detect, tmp_path, link, output, role):
    shutil.copy("a.wav", "clip")
    (tmp_path / "out").mkdir()
    link(tmp_path / "clip", "out/a.wav.csv")
    assert b"is an input" in detect("a.wav", *role, "--format", "csv", "-o", output).stderr
    assert (tmp_path / "out/a.wav.csv").read_bytes() == (tmp_path / "a.wav").read_bytes()


def test_the_file_on_standard_input_is_not_overwritten(detect, tmp_path):
    with (tmp_path / "a.wav").rename("take.csv").open("rb") as file:
        command = [*loopback.SONANT, "detect", "-", "-o", "take.csv"]
        assert b"is an input" in subprocess.run(command, stdin=file, capture_output=True).stderr


def test_a_table_is_replaced_only_while_it_is_unedited(detect, tmp_path):
    into, table = ("--format", "audacity", "-o", "out"), tmp_path / "out/a.wav.labels.txt"
    detect("a.wav", *BEEPS, *into)
    assert detect("a.wav", "a.wav", "-l", "beeping", *into).returncode == 0
    assert table.read_text().endswith("\tbeeping\n")
    table.write_text(edited := table.read_text() + "3\t4\tmy own\n")
    shutil.copy("a.wav", "b.wav")
    done = detect(".", *BEEPS, *into)
    assert (done.returncode, table.read_text()) == (1, edited)
    assert b"a.wav.labels.txt is kept" in done.stderr
    assert "alarm" in (tmp_path / "out/b.wav.labels.txt").read_text()
    assert detect("a.wav", *BEEPS, "--format", "audacity", "-o", table).returncode == 0
    assert detect("a.wav", *BEEPS, *into).returncode == 0  # it already holds what would be written


@pytest.mark.parametrize("other", ["card/a.wav", "a.wav"], ids=["same name", "same path"])
def test_another_recordings_table_is_kept(detect, made, tmp_path, other):
    into, table = (*BEEPS, "--format", "audacity", "-o", "out"), tmp_path / "out/a.wav.labels.txt"
    detect("a.wav", *into)
    first = table.read_text()
    (tmp_path / "card").mkdir()
    soundfile.write(other, made.hiss(2), 48_000)
    assert (detect(other, *into).returncode, table.read_text()) == (1, first)


def test_a_folder_is_walked_as_the_index_walks_it(detect, tmp_path):
    for folder in ("$RECYCLE.BIN", "old"):
        (tmp_path / folder).mkdir()
        shutil.copy("a.wav", folder)
    os.mkfifo("pipe.wav")
    done = detect(".", "gone.wav", *BEEPS, "--exclude", "old", "-o", "all.csv")
    rows = csv.DictReader((tmp_path / "all.csv").read_text().splitlines())
    assert (done.returncode, [row["path"] for row in rows]) == (1, ["a.wav"])


def test_a_table_is_kept_if_an_example_that_taught_it_is_no_longer_given(detect, tmp_path):
    into, table = ("--format", "audacity", "-o", "out"), tmp_path / "out/a.wav.labels.txt"
    shutil.copy("a.wav", "one.wav")
    shutil.copy("a.wav", "two.wav")
    detect("a.wav", "--example", "gate=one.wav", *into)
    assert detect("a.wav", "--example", "door=one.wav", "--example", "door=two.wav", *into).returncode == 0
    assert detect("a.wav", *BEEPS, *into).returncode == 1
    assert table.read_text().endswith("\tdoor\n")
