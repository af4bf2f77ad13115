PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test simulation lint bench

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: setup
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
