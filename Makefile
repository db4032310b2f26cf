PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
READY_TO_TEST := .venv/.ready-to-test
POLICIES := cedrnav_core/cedrnav_core/policies

.PHONY: demo test lint kernels ros-workspace renderer policies

demo: $(READY)
	mkdir -p out
	$(BIN)/cedrnav train jackal -o out/jackal.safetensors
	$(BIN)/cedrnav eval out/jackal.safetensors --world clutter --report out/report.html

# The ROS tests run in real time, so nothing runs beside them.
test:
	$(MAKE) --jobs 3 --output-sync ros-workspace renderer lint kernels
	$(BIN)/pytest --numprocesses 2 --dist worksteal
	tests/ros/run

lint: $(READY_TO_TEST)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Compiled once here, rather than by each test process.
kernels: $(READY_TO_TEST)
	$(BIN)/python -c 'from cedrnav_core import Navigator; Navigator.load("k1")'

ros-workspace:
	tests/ros/run -c pass

# The camera tests render through EGL. Only root can install it; to others, they name the packages.
renderer:
	[ "$$(id -u)" != 0 ] || ldconfig -p | grep -q libEGL_mesa || ! command -v apt-get || \
	  { apt-get update -qq && apt-get install -qqy libegl1 libegl-mesa0 libopengl0 libgl1-mesa-dri; }

policies: $(READY)
	$(BIN)/cedrnav train config/*.yaml -o $(POLICIES)

# Torch is pinned to the release that made the shipped policies and the published figures.
$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable .
	touch $@

$(READY_TO_TEST): $(READY)
	$(BIN)/pip install --quiet --editable '.[dev,visual]'
	touch $@
