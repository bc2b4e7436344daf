#!/usr/bin/env bash
# Rewrites constraints.txt for every platform and Python. Pass --upgrade to move the pins. Needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."
uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
    --custom-compile-command scripts/update_constraints.sh -o constraints.txt "$@" pyproject.toml clients/pyproject.toml
