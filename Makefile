PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
NATIVE := python/credloci/_native.abi3.so
export PATH := $(abspath $(BIN)):$(PATH)
export VIRTUAL_ENV := $(abspath $(VENV))
# Or cargo would look for the job server of `make test`.
unexport MAKEFLAGS MFLAGS
# Modules are compiled as they are first imported, which spares most of those installed.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-rust test-python lint lint-rust lint-python format \
	bench bench-shapes bench-finemap bench-reading bench-searches bench-assess bench-adjusted \
	bench-scale validate validate-scans validate-assess validate-sampling validate-paper develop

demo: $(NATIVE)
	$(BIN)/credloci demo

# The halves share nothing, and each leaves a core idle at times.
test:
	$(MAKE) --jobs 2 --output-sync=target --no-print-directory test-rust test-python

test-rust: lint-rust
	cargo test --locked

test-python: lint-python
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --durations 20

lint: lint-rust lint-python

lint-rust: $(VENV)/base
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

lint-python: develop
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --concise --mypy-config-file .ci/stubtest.ini credloci._native

format: develop
	cargo fmt --all
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

# For example: make bench ARGS="--fiuncho PATH"
bench: develop
	$(BIN)/python benches/scan.py $(ARGS)

bench-shapes: develop
	$(BIN)/python benches/scan_shapes.py $(ARGS)

bench-finemap: develop
	OMP_NUM_THREADS=1 $(BIN)/python benches/finemap.py $(ARGS)

bench-reading: develop
	$(BIN)/python benches/readers.py $(ARGS)

bench-searches: develop
	$(BIN)/python benches/searches.py $(ARGS)

bench-assess: develop
	OMP_NUM_THREADS=1 $(BIN)/python benches/assessment.py $(ARGS)

bench-adjusted: develop
	OMP_NUM_THREADS=1 $(BIN)/python benches/adjusted_scan.py $(ARGS)

bench-scale: develop
	$(BIN)/python benches/scale.py $(ARGS)

validate-scans: develop
	OMP_NUM_THREADS=1 $(BIN)/python benches/validate_scans.py $(ARGS)

validate-assess: develop
	OMP_NUM_THREADS=1 $(BIN)/python benches/validate_assessment.py $(ARGS)

validate-paper: develop
	$(BIN)/python benches/validate_paper.py $(ARGS)

validate: develop
	OMP_NUM_THREADS=1 $(BIN)/python benches/validate_finemap.py $(ARGS)

validate-sampling: develop
	OMP_NUM_THREADS=1 $(BIN)/python benches/validate_sampling.py $(ARGS)

develop: $(NATIVE) $(VENV)/dev-tools

$(VENV)/base:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade "pip>=26.3" "maturin>=1.17,<2"
	touch $@

$(VENV)/dev-tools: $(VENV)/base pyproject.toml | $(NATIVE)
	$(BIN)/python -m pip install --quiet --no-compile --group dev
	touch $@

$(NATIVE): $(VENV)/base pyproject.toml Cargo.toml Cargo.lock $(shell find src python/native -type f)
	$(BIN)/python -m pip install --quiet --no-compile --no-build-isolation --editable '.[all]'
	touch -c $@
