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


@pytest.mark.parametrize("version", [None, *(f"3.{minor}" for minor in range(9, 16))])
def test_an_environment_is_kept_only_if_its_python_is_supported(tmp_path, version):
    clone = tmp_path / "my clone"
    (clone / "scripts").mkdir(parents=True)
    for name in ("scripts/install.sh", "pyproject.toml"):
        shutil.copy(ROOT / name, clone / name)
    write_program(clone / ".venv/bin/python", f"echo {version}" if version else "exit 127")
    write_program(tmp_path / "bin/uv", 'echo "$1"')
    env = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.defpath}"}
    calls = subprocess.check_output([clone / "scripts/install.sh"], cwd=tmp_path, env=env, text=True).split()
    is_kept = bool(version) and version in SUPPORTED
    assert (calls, (clone / ".venv").exists()) == (["pip"] if is_kept else ["venv", "pip"], is_kept)
