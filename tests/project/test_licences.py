"""docs/licences.md against the metadata and licence files of what is installed."""

import re
import tomllib
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[2]
LICENCE_FILE = re.compile(r"(?i)(licen[cs]e|copying)(?!.*\.pyc?$)")
IN_METADATA = re.compile(r"GPL|\bMPL|CC[- ]BY")
IN_FILES = re.compile(
    r"GENERAL PUBLIC LICENSE|RUNTIME LIBRARY EXCEPTION|Mozilla Public License|Creative Commons Attribution"
)


def installed(requirements, found):
    """Add the distributions that `requirements` bring in, at any depth, to `found`."""
    for requirement in requirements:
        key = canonicalize_name(requirement.name), frozenset(requirement.extras)
        if key in found:
            continue
        try:
            found[key] = distribution(requirement.name)
        except PackageNotFoundError:  # an extra, or another system's
            continue
        extras = [{"extra": extra} for extra in ("", *requirement.extras)]
        needed = map(Requirement, found[key].requires or ())
        installed(
            [each for each in needed if not each.marker or any(map(each.marker.evaluate, extras))], found
        )
    return found


def has_conditions(package):
    stated = [package.metadata.get(field) or "" for field in ("License-Expression", "License")]
    stated += package.metadata.get_all("Classifier", [])
    files = (file.read_binary().decode("latin-1") for file in package.files if LICENCE_FILE.search(str(file)))
    return any(IN_METADATA.search(text[:100]) for text in stated) or any(map(IN_FILES.search, files))


def test_every_dependency_with_a_copyleft_or_attribution_licence_is_named():
    requirements = []
    for folder in (ROOT, ROOT / "clients"):
        project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        extras = [each for name, each in project["optional-dependencies"].items() if name != "dev"]
        requirements += [Requirement(text) for group in (project["dependencies"], *extras) for text in group]
    strict = {name for (name, _), package in installed(requirements, {}).items() if has_conditions(package)}
    named = set(map(canonicalize_name, re.findall(r"`([\w-]+)`", (ROOT / "docs/licences.md").read_text())))
    assert "soxr" in strict
    assert strict - named == set()
