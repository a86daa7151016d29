PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-bounds lint types

run: .venv/.installed
	$(BIN)/graphwalks serve --sample

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

# Kernels check no bounds. This compiles them apart, with checks.
test-bounds: .venv/.installed-dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/checked-kernels $(BIN)/pytest -n 2 --dist loadfile tests/geometry tests/library

lint: .venv/.installed-dev types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy needs the tree as it is installed: three folders under one package.
types: .venv/.installed-dev
	rm -rf build/types && mkdir -p build/types
	cp -rs $(CURDIR)/model build/types/graphwalks
	cp -rs $(CURDIR)/app $(CURDIR)/weights build/types/graphwalks/
	MYPYPATH=build/types $(BIN)/mypy -p graphwalks

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@ .venv/.installed
