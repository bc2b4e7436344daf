#!/bin/sh
# Installs Sonant into .venv, whatever version `python3` is. With --dev, it adds what the tests need.
set -eu
cd "$(dirname "$0")/.."

case "$*" in
    "") set -- -e . ;;
    --dev) set -- -e ".[dev]" -e "./clients[menubar]" ;;
    *) echo "Usage: $0 [--dev]" >&2 && exit 2 ;;
esac

# uv finds a Python that pyproject.toml allows, or downloads one.
# It gets an environment of its own, because Homebrew's and Debian's Pythons refuse packages.
PATH=$PATH:$PWD/.venv-uv/bin
if ! command -v uv >/dev/null; then
    python3 -m venv --clear .venv-uv
    .venv-uv/bin/python -m pip install --quiet --disable-pip-version-check uv
fi

# An existing .venv is kept if its Python still runs and is a supported one.
version=$(.venv/bin/python -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null) || version=none
if ! grep -q "Python :: $version\"" pyproject.toml; then
    if [ -e .venv ] && [ ! -f .venv/pyvenv.cfg ]; then
        echo "$PWD/.venv is not a virtual environment. Move it away, and try again." >&2 && exit 1
    fi
    [ ! -e .venv ] || echo "Replacing .venv, because its Python is missing or not supported." >&2
    uv venv --clear .venv
fi

uv pip install --python .venv/bin/python --compile-bytecode -c constraints.txt pip "$@"
