PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test test-slow lint lock

demo: .venv/.product
	$(BIN)/scrimmage demo

test: .venv/.tools
	$(BIN)/pytest -n 3 --dist loadfile

test-slow: .venv/.tools
	$(BIN)/pytest -m slow

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. The file holds names and versions only, so it installs from any index.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml -o constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) -e .
	touch $@

.venv/.tools: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) -e '.[dev]'
	touch $@ .venv/.product
