PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: setup demo test test-thorough test-all lint results
setup: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,minari,onnx,ray]"
	touch $@

# A second demo continues the first one's run, so nothing is overwritten but the report.
demo: $(READY)
	$(BIN)/ipgym train --out runs/demo --steps 1200000 $(if $(wildcard runs/demo/run.json),--resume)
	$(BIN)/ipgym evaluate runs/demo coros simbicon --out report

test: $(READY)
	$(PYTEST) -m "not thorough and not slow"

test-thorough: $(READY)
	$(PYTEST) -m "thorough and not slow"

test-all: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Measures every table and picture in the docs again. Run it on a quiet machine.
results: $(READY)
	$(BIN)/python -m benchmarks --write
