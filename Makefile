PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt
LOWEST := .venv/lowest
INSTALL_LOWEST := $(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --group lowest

.PHONY: demo test test-slow test-lowest test-lowest-extras lint lock

demo: .venv/.product
	$(BIN)/scrimmage demo

test: .venv/.tools
	$(BIN)/pytest -n 3 --dist loadfile

test-slow: .venv/.tools
	$(BIN)/pytest -m slow

# Each dependency at its lower bound: the demo, and tests that lean on each of them.
test-lowest: .venv/.tools
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(INSTALL_LOWEST) -e .
	cd $(LOWEST) && bin/scrimmage demo >demo.log || { cat demo.log; exit 1; }
	$(LOWEST)/bin/pytest -n 2 --dist loadfile tests/roster/board/test_mcp.py tests/history/test_history.py \
		tests/spec/test_reading.py tests/checks/test_expected.py tests/metrics/test_metrics.py \
		tests/sources/test_redis_connection.py tests/proposals/test_flags.py \
		tests/search/draft/test_going_on.py::test_a_scenario_that_a_user_wrote_loses_no_check

# The longer tests of those bounds, and those of the extras.
test-lowest-extras: test-lowest
	$(LOWEST)/bin/pytest -n 3 --dist loadfile tests/outside/test_recording.py tests/run/test_secrets.py \
		tests/models/test_live.py tests/testing tests/traces/test_traces.py tests/sources/test_streams.py \
		tests/roster/backends/test_codex.py tests/search/draft
	$(INSTALL_LOWEST) -e '.[dask,plots,similar]'
	$(LOWEST)/bin/pytest -m 'slow or not slow' tests/proposals/test_analysis.py tests/test_examples.py \
		tests/suite/test_cluster.py tests/report/test_report.py tests/suite/test_reporting.py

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
	$(PIP) uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt -e '.[dev]'
	$(BIN)/python -m compileall -q -j 0 src
	touch $@ .venv/.product
