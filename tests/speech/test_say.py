import signal
import subprocess
import time

import numpy as np
import pytest
import soundfile

import loopback


def test_phonemize_prints_the_plain_words_then_the_phonemes(cli, tmp_path):
    (tmp_path / "words.tsv").write_text("Lee\t/lˈA/\n")
    done = cli("phonemize", "Dr. Lee paid $4.", "--lexicon", tmp_path / "words.tsv")
    spoken, phonemes = done.stdout.decode().splitlines()
    assert (spoken.lower(), phonemes.split()[1]) == ("doctor lee paid four dollars.", "lˈA")


def test_phonemize_needs_no_unicode_locale(cli):
    done = cli("phonemize", "café", env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    spoken, phonemes = done.stdout.decode().splitlines()
    assert (spoken, phonemes[-2:]) == ("café", "ˈA")


def test_a_file_as_windows_saves_it_gives_the_same_speech_and_subtitles(cli, hello, tmp_path):
    (tmp_path / "in.txt").write_bytes("Hello\r\nthere.\r\n".encode("utf-16"))
    result = cli("say", "--file", "in.txt", "-o", "out.wav", "--subtitles", "out.srt", cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    np.testing.assert_allclose(soundfile.read(tmp_path / "out.wav")[0], hello.samples, atol=2e-3)
    number, times, text = (tmp_path / "out.srt").read_text().strip().split("\n")
    assert (number, times[:9], text) == ("1", "00:00:00,", "Hello there.")


def test_standard_input_to_standard_output_with_a_lexicon(cli, hello, tmp_path):
    (tmp_path / "words.tsv").write_text("Zq\thəlˈO\n", "utf-8")
    result = cli("say", "-o", "-", "--format", "pcm", "--lexicon", tmp_path / "words.tsv", input=b"Zq there.")
    np.testing.assert_allclose(np.frombuffer(result.stdout, "<i2") / 32768, hello.samples, atol=2e-3)


def test_an_interrupted_run_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "book.wav").write_bytes(b"old")
    command = [*loopback.SONANT, "say", "Go on.\n\n" * 500, "-o", "book.wav", "--subtitles", "book.srt"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while process.poll() is None and not any(path.stat().st_size > 1000 for path in tmp_path.iterdir()):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"book.wav": b"old"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Hi.", "-o", "hi.wma"], b"wma"),
        (["Hi.", "-o", "hi.wav", "--subtitles", "hi.txt"], b".srt or .vtt"),
        (["--file", "in.txt", "-o", "in.txt", "--format", "wav"], b"overwritten"),
        (["--file", "absent.txt", "-o", "hi.wav"], b"absent.txt"),
        (["--file", "/dev/zero", "-o", "hi.wav"], b"5,000,000"),
        (["caf\udce9", "-o", "hi.wav"], b"UTF-8"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(cli, tmp_path, arguments, cause):
    (tmp_path / "in.txt").write_text("Hi.")
    result = cli("say", *arguments, cwd=tmp_path)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert cause in line
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"in.txt": "Hi."}
