"""Readers: from a package on disk to a program in memory."""

from pathlib import Path

from milrun.errors import ModelError
from milrun.formats.program import Program

__all__ = ["Program", "read"]


def read(path: Path) -> Program:
    """Read an .mlpackage or an .mlmodelc, known by what the folder holds rather than by its name."""
    try:
        if (path / "Manifest.json").exists():
            from milrun.formats.package import read_package  # brings in protobuf

            return read_package(path)
        if (path / "model.mil").exists():
            from milrun.formats.text import read_compiled

            return read_compiled(path)
        if not path.exists():
            raise ModelError("there is no such folder")
        raise ModelError("expected an .mlpackage (with Manifest.json) or an .mlmodelc (with model.mil)")
    except (ModelError, OSError) as error:
        raise ModelError(f"Cannot load {path}: {error}.") from error
