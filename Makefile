PYTHON ?= python3
# What pip is given to install torch. docs/configuration.md says how to choose another build.
TORCH ?= -c constraints.txt torch
BIN := .venv/bin

.PHONY: run test bench

run: .venv/installed
	$(BIN)/tsbench $(ARGS)

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist worksteal

bench: .venv/installed .venv-peers/networks/installed
	$(BIN)/python -m benchmarks $(ONLY)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet -e '.[dev]'
	$(BIN)/python -m compileall -q tsbench
	touch $@

# The libraries that the benchmarks compare against stay out of tsbench's environment.
.venv-peers/installed: constraints.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -c constraints.txt 'autogluon.timeseries>=1.6'
	.venv-peers/bin/pip install --quiet -c constraints.txt aeon
	touch $@

# These two need older versions of some packages than AutoGluon does.
.venv-peers/networks/installed: .venv-peers/installed
	$(PYTHON) -m venv .venv-peers/networks
	.venv-peers/networks/bin/pip install --quiet -c constraints.txt neuralforecast pypots
	touch $@
