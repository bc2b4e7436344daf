#!/usr/bin/env bash
# Rewrites constraints.txt for every platform and Python. Pass --upgrade to move the pins. Needs uv.
# All Pythons get the same versions, so that testing on one says something of the others.
set -euo pipefail
cd "$(dirname "$0")/.."
uv pip compile --quiet --universal --python-version 3.11 --fork-strategy fewest --all-extras --no-annotate \
    --custom-compile-command scripts/update_constraints.sh -o constraints.txt "$@" pyproject.toml clients/pyproject.toml
