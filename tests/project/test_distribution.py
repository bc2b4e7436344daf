"""`sonant` as it is shipped: what it declares, how its parts depend on each other, and that it installs."""

import ast
import graphlib
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections import defaultdict
from dataclasses import fields
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import soundfile
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from sonant import Settings

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
# Lowest first. A module may import only from its own layer and those before it.
LAYERS = ["milrun", "sonant_models", "sonant", "sonant.serving", "sonant.http", "sonant.wyoming"]
LAYERS += ["sonant.mcp", "sonant.server", "sonant.cli", "sonant.__main__"]


MODULES = {
    ".".join(path.relative_to(folder).with_suffix("").parts): path
    for folder in (ROOT / "service", ROOT / "models")
    for path in folder.rglob("*.py")
}


def imports():
    """(module, what it imports) for all the source."""
    for module, path in MODULES.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)


def layer(module):
    return max((n for n, name in enumerate(LAYERS) if f"{module}.".startswith(f"{name}.")), default=-1)


def test_imports_point_down():
    assert [(module, name) for module, name in imports() if layer(name) > layer(module)] == []


@pytest.mark.parametrize(
    ("package", "unknown"),
    [
        ("sonant.audio", ("sonant.sound", "sonant_models")),
        ("sonant.speech.text", ("sonant.speech", "sonant_models")),
    ],
)
def test_decoding_and_reading_know_no_model(package, unknown):
    used = {name for module, name in imports() if module.startswith(package) and not name.startswith(package)}
    assert "sonant.errors.InvalidInput" in used
    assert [name for name in used if name.startswith(unknown)] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = defaultdict(set)
    for module, name in imports():
        parent = name.rpartition(".")[0]
        homes = [home for home in (name, f"{name}.__init__", parent, f"{parent}.__init__") if home in MODULES]
        # The package's own front door is lazy, and gives its version to all.
        graph[module].update({*homes[:1]} - {module, "sonant.__init__"})
    assert "sonant.speech.formats" in graph["sonant.speech.results"]
    graphlib.TopologicalSorter(graph).prepare()


def test_every_import_is_declared_and_pinned():
    extras = [
        line for name, lines in PROJECT["optional-dependencies"].items() if name != "dev" for line in lines
    ]
    declared = {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"] + extras}
    providers = packages_distributions()
    needed = {name.partition(".")[0] for _, name in imports()} - set(LAYERS) - sys.stdlib_module_names
    installed = needed & providers.keys()
    assert "numpy" in installed
    assert {
        name for name in installed if not declared & set(map(canonicalize_name, providers[name]))
    } == set()
    assert declared <= set(re.findall(r"^([\w-]+)==", (ROOT / "constraints.txt").read_text(), re.MULTILINE))


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "operations.md").read_text()
    assert [field.name for field in fields(Settings) if f"`{field.name}`" not in page] == []


def test_links_in_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [(page, to) for page in pages for to in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", page.read_text())]
    assert links
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout_it_speaks_and_hears(source, program, tmp_path):
    site = tmp_path.parent / "installed"  # one path for both, or numba would compile the kernels twice
    shutil.rmtree(site, ignore_errors=True)

    def run(*command):
        env = os.environ | {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": f"{site}-kernels"}
        return subprocess.run(command, cwd=tmp_path, env=env, check=True, stdout=subprocess.PIPE).stdout

    pip, alone = (sys.executable, "-m", "pip"), ("--no-deps", "--no-build-isolation", "--no-index")
    if source == "wheel":
        run(*pip, "wheel", *alone, ROOT)
        (package,) = tmp_path.glob("*.whl")
    else:
        program("git")
        if not (ROOT / ".git").exists():
            pytest.skip("needs a git checkout")
        package = f"git+{ROOT.as_uri()}"
    run(*pip, "install", *alone, "--no-compile", "--target", site, package)

    where = "import milrun, sonant, sonant_models as m; print(milrun.__file__, sonant.__file__, m.__file__)"
    assert run(sys.executable, "-c", where).decode().count(str(site)) == 3
    assert (site / "sonant/http/playground/static/index.html").exists()
    run(sys.executable, site / "bin/sonant", "say", "Hello.", "-o", "hello.wav")
    heard = json.loads(run(sys.executable, site / "bin/sonant", "embed", "hello.wav"))
    assert len(heard["embedding"]) == 512
    assert heard["duration"] == pytest.approx(soundfile.info(tmp_path / "hello.wav").duration, abs=0.01)
