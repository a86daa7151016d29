PYTHON ?= python3
BIN := .venv/bin
# Serving needs torch only for a GPU.
EXTRAS ?= $(shell nvidia-smi -L >/dev/null 2>&1 && echo '[torch]')
# A test generates a client with this, whose pins clash with ours.
GENERATOR := .venv/generator
export PATH := $(PATH):$(CURDIR)/$(GENERATOR)/bin

.PHONY: run test test-bounds lint

run: .venv/.installed
	$(BIN)/graphwalks serve --sample

test: .venv/.installed-dev
	$(BIN)/python -c "import graphwalks; graphwalks.Engine('cpu').warm_up()"
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

# Kernels check no bounds. This compiles them apart, with checks.
test-bounds: .venv/.installed-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n 2 --dist loadfile tests/geometry tests/library

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e '.$(EXTRAS)'
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	$(PYTHON) -m venv $(GENERATOR) && $(GENERATOR)/bin/pip install openapi-python-client
	touch $@ .venv/.installed
