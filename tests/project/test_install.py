"""What scripts/install.sh keeps and replaces. uv is a stand-in here; .ci/run uses the real one."""

import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).resolve().parents[2]
SUPPORTED = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])


def write_program(path, script):
    path.parent.mkdir(parents=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.fixture
def clone(tmp_path):
    clone = tmp_path / "my clone"
    (clone / "scripts").mkdir(parents=True)
    for name in ("scripts/install.sh", "pyproject.toml"):
        shutil.copy(ROOT / name, clone / name)
    write_program(tmp_path / "bin/uv", 'echo "$1 $2"')
    return clone


def install(clone):
    env = os.environ | {"PATH": f"{clone.parent / 'bin'}:{os.defpath}"}
    script = clone / "scripts/install.sh"
    return subprocess.run([script], cwd=clone.parent, env=env, text=True, capture_output=True)


@pytest.mark.parametrize("version", [None, *(f"3.{minor}" for minor in range(9, 16))])
def test_an_environment_is_kept_only_if_its_python_is_supported(clone, version):
    write_program(clone / ".venv/bin/python", f"echo {version}" if version else "exit 127")
    (clone / ".venv/pyvenv.cfg").touch()
    run, is_kept = install(clone), bool(version) and version in SUPPORTED
    assert run.returncode == 0
    assert run.stdout.splitlines() == (["pip install"] if is_kept else ["venv --clear", "pip install"])
    assert ("Replacing .venv" in run.stderr) != is_kept
    assert (clone / ".venv/pyvenv.cfg").exists()  # only uv removes it, once it has found a Python


def test_a_new_clone_gets_an_environment(clone):
    run = install(clone)
    assert (run.returncode, run.stdout, run.stderr) == (0, "venv --clear\npip install\n", "")


@pytest.mark.parametrize("name", [".venv", ".venv/notes.txt"])
def test_what_is_not_an_environment_is_left_alone(clone, name):
    (clone / name).parent.mkdir(exist_ok=True)
    (clone / name).write_text("mine")
    run = install(clone)
    assert (run.returncode, run.stdout) == (1, "")
    assert "not a virtual environment" in run.stderr
    assert (clone / name).read_text() == "mine"
