#!/usr/bin/env bash
# Runs pytest on the oldest versions that pyproject.toml allows. Needs uv and Python 3.11.
#   scripts/oldest.sh tests/test_store.py -x
# UV and PYTHON choose those two programs. The environment is made afresh, and deleted afterwards.
set -euo pipefail
cd "$(dirname "$0")/.."
UV=${UV:-$(PATH=$PATH:$PWD/.venv/bin command -v uv)} || { echo "$0 needs uv" >&2; exit 2; }
VENV=$(mktemp -d)
trap 'rm -rf "$VENV"' EXIT

"$UV" venv --quiet --python "${PYTHON:-3.11}" "$VENV"
"$UV" pip install --quiet --python "$VENV" --compile-bytecode --resolution lowest-direct \
  --requirement pyproject.toml --editable .
# The tests' own tools have no lower bounds, and may move nothing that is installed.
"$UV" pip freeze --quiet --python "$VENV" --exclude-editable > "$VENV/oldest.txt"
"$UV" pip install --quiet --python "$VENV" --constraint "$VENV/oldest.txt" \
  dask-jobqueue hypothesis pynwb pytest pytest-xdist
PATH=$VENV/bin:$PATH "$VENV/bin/pytest" "$@"
