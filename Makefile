# dp-accounting (tests) and Quix Streams (benchmarks) cannot be installed on 3.15 yet. The product and its demo can.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin

.PHONY: setup demo test simulation lint bench

setup: .venv/installed

.venv/product: .python-version pyproject.toml
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed: .venv/product
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: .venv/product
	$(BIN)/hushfilter demo

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

simulation: setup
	$(BIN)/pytest tests/simulation --numprocesses auto --seeds 0:10000

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks all
