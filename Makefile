PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: setup demo test test-all lint benchmark generated lock

setup: .venv/installed

.venv/installed: envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hmpipe needs Python 3.11 or later: make PYTHON=python3.12")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --requirement envs/requirements.txt --editable .
	$(BIN)/python -m compileall -q hmpipe
	touch $@

.venv/installed-dev: .venv/installed envs/requirements-dev.txt
	$(BIN)/python -m pip install --quiet --no-deps --requirement envs/requirements-dev.txt
	touch $@

demo: setup
	$(BIN)/snakemake --cores $(CORES) --configfile config/quick.yaml

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m "not slow" $(ARGS)

test-all: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakemake --lint
	$(BIN)/snakefmt --check Snakefile workflow

benchmark: setup
	$(BIN)/python -m benchmarks $(ARGS)

# The schema and the docs' tables of parameters, from the config classes.
generated: setup
	$(BIN)/python scripts/generate_reference.py

lock: .venv/installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --output-file envs/requirements.txt
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --extra dev --constraint envs/requirements.txt --output-file envs/requirements-dev.txt
