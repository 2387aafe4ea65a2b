PYTHON ?= python3.14
BIN := .venv/bin
SOURCES := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
# Where libGL is missing, the headless build of the same OpenCV serves.
HEADLESS := $(BIN)/python -c "import cv2" 2>/dev/null || \
	$(BIN)/pip install --quiet --force-reinstall --no-deps opencv-contrib-python-headless

.PHONY: build demo test lint api

# The package, in .venv.
build: .venv/.built

demo: build
	$(BIN)/objnet demo -o out/demo

test: build .venv/.dev
	cargo test --workspace --exclude objnet-bindings
	$(BIN)/pytest

lint: build .venv/.dev
	cargo fmt --check
	PYO3_PYTHON=$(CURDIR)/$(BIN)/python cargo clippy --workspace --all-targets -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

api: build .venv/.dev
	$(BIN)/pdoc --docformat google --output-directory out/api objnet_rs objnet_rs.scenes

$(BIN)/maturin:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'maturin>=1.17,<2'

.venv/.built: pyproject.toml $(SOURCES) | $(BIN)/maturin
	env -u CONDA_PREFIX VIRTUAL_ENV=$(CURDIR)/.venv $(BIN)/maturin develop
	$(HEADLESS)
	touch $@

.venv/.dev: pyproject.toml | .venv/.built
	env -u CONDA_PREFIX VIRTUAL_ENV=$(CURDIR)/.venv $(BIN)/maturin develop --extras dev,deep
	$(HEADLESS)
	touch $@
