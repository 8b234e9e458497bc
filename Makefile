PYTHON ?= python3
BIN := .venv/bin

.PHONY: figures test lint docs speed test-lowest test-exhaustive

# The main job: the paper's figures, then the check of the formulas against simulated fits.
figures: .venv/.product
	$(BIN)/rmtcalc figures --out figures
	$(BIN)/rmtcalc verify --out verification

test: .venv/.test
	$(BIN)/pytest -q -n 2

# Every awkward value in every argument of the theory, and every operation on every exact result,
# where `make test` draws a sample.
test-exhaustive: .venv/.test
	EXHAUSTIVE=1 $(BIN)/pytest -q -n 2 tests/theory/test_bad_input.py tests/theory/test_exact_results.py

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.docs
	$(BIN)/sphinx-build -q -W --keep-going -c docs . build/manual

speed: .venv/.test
	$(BIN)/python benchmarks/run.py

# The tests on the oldest release of each dependency that pyproject.toml admits.
test-lowest: | $(BIN)/python
	$(BIN)/pip install -q uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install -q --python .venv-lowest --resolution lowest-direct -e ".[test]"
	.venv-lowest/bin/pytest -q -n 2

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
