PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test bench bench-peers

run: .venv/installed
	$(BIN)/tsbench $(ARGS)

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ONLY)

# The peers get an environment of their own; once it exists, `make bench` times them too.
bench-peers: .venv-peers/installed bench

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

.venv-peers/installed: constraints.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -c constraints.txt neuralforecast aeon
	touch $@
