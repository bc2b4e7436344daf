"""What every command shares, with the settings and the atomic write beneath them."""

import re
import signal
import stat
import subprocess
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
COMMANDS += ["book", "detect", "index"]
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


def test_ctrl_c_is_quiet_and_leaves_no_file(tmp_path):
    (tmp_path / "book.txt").write_text("Hi. " * 1000)
    command = [*loopback.SONANT, "say", "--file", "book.txt", "-o", "-", "--subtitles", "book.srt"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(4) == b"RIFF"
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)
    assert [path.name for path in tmp_path.iterdir()] == ["book.txt"]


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
