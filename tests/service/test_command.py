"""What every command shares, with the settings and the atomic write beneath them."""

import os
import re
import resource
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import loopback
import sonant
from sonant import InvalidInput, Settings
from sonant.cli.output import printable
from sonant.files.atomic import atomic_write

COMMANDS = ["serve", "say", "phonemize", "embed", "search", "classify", "voices", "models", "doctor", "key"]
COMMANDS += ["book", "detect", "index", "mcp", "sounds", "transcribe"]
HEAVY = {"numpy", "numba", "av", "fastapi", "pydantic", "coremltools", "pyarrow", "huggingface_hub", "rich"}


def test_help_lists_the_commands_and_imports_nothing_heavy(cli):
    done = cli("--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "typer" in imported
    assert not imported & HEAVY
    assert all(f"\n  {command} " in done.stdout.decode() for command in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_an_example(cli, command):
    usage, _, rest = cli(command, "--help").stdout.decode().partition("\n")
    assert usage.startswith(f"Usage: sonant {command}")
    assert f"sonant {command}" in rest
    assert not re.search(r"<(list|str|int|float|path)", rest)


def test_version(cli):
    assert cli("--version").stdout.decode() == f"sonant {sonant.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "env", "status", "cause"),
    [
        (["sing"], {}, 2, "sing"),
        (["serve", "--port", "http"], {}, 2, "--port"),
        (["serve", "--preload", "music"], {}, 1, "music"),
        (["serve"], {"SONANT_THREADS": "all"}, 1, "SONANT_THREADS"),
    ],
)
def test_an_error_is_one_line(cli, arguments, env, status, cause):
    done = cli(*arguments, env=env)
    (line,) = done.stderr.decode().splitlines()
    assert (done.returncode, done.stdout) == (status, b"")
    assert cause in line


def test_a_busy_port_is_named(cli, server):
    done = cli("serve", "--port", server.http.base_url.port)
    assert done.returncode == 1
    assert f"Cannot listen on 127.0.0.1:{server.http.base_url.port}" in done.stderr.decode()


def stop_while_speaking(folder, number):
    """Gives what `sonant say` printed, and its status."""
    command = [*loopback.SONANT, "say", "Hi. " * 5000, "-o", "book.mp3", "--subtitles", "book.srt"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(path.stat().st_size for path in folder.iterdir()):
            time.sleep(0.01)
        process.send_signal(number)
        return process.communicate()[1], process.returncode


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", -15), ("SIGHUP", -1)])
def test_a_signal_is_quiet_and_leaves_no_file(tmp_path, name, status):
    assert stop_while_speaking(tmp_path, getattr(signal, name)) == (b"", status)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_that_comes_twice_still_leaves_no_file(tmp_path, name):
    """`timeout` signals the process and then its group, and both a closed terminal and its shell hang up."""
    script = f"""
import signal, sys
def interrupt(event, arguments):
    if event in ("os.rename", "os.remove") and str(arguments[0]).endswith(".part"):
        signal.raise_signal(signal.{name})
sys.addaudithook(interrupt)
from sonant.cli import main
main()
"""
    done = subprocess.run([sys.executable, "-c", script, "say", "Hi.", "-o", "hi.wav"], cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (-getattr(signal, name), [])


def test_an_empty_draft_is_removed_only_once_it_is_old(tmp_path):
    old, new = (tmp_path / f".{digit * 16}.part" for digit in "ab")
    old.touch()
    os.utime(old, (0, 0))
    new.touch()
    with atomic_write(tmp_path / "notes.txt"):
        assert (old.exists(), new.exists()) == (False, True)


def test_the_next_write_removes_a_killed_writers_file_and_no_live_ones(cli, tmp_path):
    stop_while_speaking(tmp_path, signal.SIGKILL)
    (abandoned,) = (path for path in tmp_path.iterdir() if path.stat().st_size)
    with atomic_write(tmp_path / "notes.txt") as file:
        file.write(b"kept")
        file.flush()
        assert not abandoned.exists()
        assert cli("say", "Hi.", "-o", tmp_path / "hi.wav").returncode == 0
    assert (tmp_path / "notes.txt").read_bytes() == b"kept"


@pytest.mark.parametrize("module", ["typer", "sonant.cli.output", "numpy", "sonant.speech"])
@pytest.mark.parametrize("in_finalizer", [False, True])
def test_an_early_ctrl_c_is_quiet(tmp_path, module, in_finalizer):
    script = f"""
import signal, sys
class Interrupter:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
def interrupt(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        Interrupter() if {in_finalizer} else signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
from sonant.cli import main
main()
"""
    command = [sys.executable, "-c", script, "say", "Hi. " * 100, "-o", "hi.wav"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert (done.stderr, list(tmp_path.iterdir())) == (b"", [])
    assert done.returncode in (130, -signal.SIGINT)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac", "a.opus", "a.aac"])
def test_a_full_disk_is_one_line_that_names_the_file(tmp_path, name):
    done = subprocess.run(
        [*loopback.SONANT, "say", "It was late, and the old mill wheel was still turning.", "-o", name],
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
    )
    assert (done.stderr.decode(), list(tmp_path.iterdir())) == (f"sonant: {name}: File too large\n", [])


@pytest.mark.parametrize(
    ("command", "content", "cause"),
    [
        ("say", b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", "cannot be opened as a PDF"),
        ("say", b"%PDF-1.4\n1 0 obj\n", "cannot be opened as a PDF"),
        ("say", b"{\\rtf1 Hello.}", "is an RTF"),
        ("say", b"PK\3\4\x14\0\0\0\xff", "archive cannot be unpacked"),
        ("say", b"ID3\4\0\0\0\0\0\0\xff\xfb", "not a text file"),
        ("book", b"", "no text to read. Check that it was saved"),
        ("book", b" \r\n", "no text to read. Check that it was saved"),
    ],
)
def test_a_file_that_is_not_read_is_called_what_it_is(cli, tmp_path, command, content, cause):
    (tmp_path / "x.txt").write_bytes(content)
    arguments = ["say", "-o", "a.wav", "-f"] if command == "say" else ["book"]
    assert cause in cli(*arguments, "x.txt", cwd=tmp_path).stderr.decode()


def test_no_output_is_an_input_under_another_name(cli, tmp_path):
    (text := tmp_path / "a.txt").write_text("Hi.")
    os.link(text, tmp_path / "hard.wav")
    (tmp_path / "soft.wav").symlink_to(text)
    for name in "hard.wav", "soft.wav":
        assert b"is an input" in cli("say", "-f", text, "-o", tmp_path / name).stderr
    with text.open() as redirected:
        command = [*loopback.SONANT, "say", "--format", "wav", "-o", text]
        assert b"is an input" in subprocess.run(command, stdin=redirected, capture_output=True).stderr
    assert text.read_text() == "Hi."


def test_garbage_is_collected_as_usual_after_start_up():
    script = """
import gc, time, sonant.cli, sonant.cli.app
usual = gc.get_threshold()
def run(arguments):
    raised = gc.get_threshold() > usual
    while gc.get_threshold() != usual:
        time.sleep(0.01)
    print(raised)
sonant.cli.START_UP_SECONDS, sonant.cli.app.run = 0.5, run
sonant.cli.main()
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"True\n"


def test_the_address_that_kubernetes_sets_is_no_port(monkeypatch):
    monkeypatch.setenv("SONANT_PORT", "tcp://10.96.0.12:80")
    assert Settings().port == 8000


@given(st.text())
def test_printed_names_hold_no_control_characters(name):
    assert printable(name).isprintable()


def test_a_flag_beats_a_variable_which_beats_the_default(monkeypatch):
    monkeypatch.setenv("SONANT_PORT", " 9000 ")
    monkeypatch.setenv("SONANT_WORKERS", "3")
    monkeypatch.setenv("SONANT_QUEUE_SIZE", "")
    monkeypatch.setenv("SONANT_INDEX", "~/index")
    monkeypatch.setenv("SONANT_API_KEY", "open-sesame")
    settings = Settings.from_flags(port=None, workers=5)
    assert (settings.port, settings.workers, settings.queue_size) == (9000, 5, 64)
    assert settings.index == Path.home() / "index"
    assert "open-sesame" not in repr(settings)
    with pytest.raises(InvalidInput, match="workers"):
        Settings(workers=0)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "speech.wav"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(found, found.read_bytes()) for found in tmp_path.iterdir()] == [(path, b"old")]


def test_a_write_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "speech.wav", tmp_path / "link.wav"
    path.touch(0o600)
    link.symlink_to(path)
    with atomic_write(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)


def test_a_write_to_a_missing_folder_names_the_users_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing/a\.wav"), atomic_write(tmp_path / "missing/a.wav"):
        pass
