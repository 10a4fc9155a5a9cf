PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/fastajl demo

test: .venv/developing
	$(BIN)/python -m compileall -q fastajl
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/developing: .venv/installed
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@
