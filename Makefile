PYTHON ?= python3
BIN := .venv/bin

.PHONY: figures test lint

# The main job: the paper's figures, then the check of the formulas against simulated fits.
figures: .venv/.product
	$(BIN)/rmtcalc figures --out figures
	$(BIN)/rmtcalc verify --out verification

test: .venv/.test
	$(BIN)/pytest -q -n 2

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
