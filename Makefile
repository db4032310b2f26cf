PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
POLICIES := cedrnav_core/cedrnav_core/policies

.PHONY: demo test policies

demo: $(READY)
	mkdir -p out
	$(BIN)/cedrnav train jackal -o out/jackal.safetensors
	$(BIN)/cedrnav eval out/jackal.safetensors --world clutter --report out/report.html

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest
	tests/ros/run

policies: $(READY)
	for robot in $(basename $(notdir $(wildcard config/*.yaml))); do \
	  $(BIN)/cedrnav train $$robot -o $(POLICIES)/$$robot.safetensors || exit; \
	done

# Torch is pinned and goes first, or else pip may pick a build with gigabytes of CUDA.
$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[dev,visual]'
	touch $@
