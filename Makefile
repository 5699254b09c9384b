PYTHON ?= python3
BIN := .venv/bin

.PHONY: run cluster serve test lint bench check-install

run: .venv/installed
	$(BIN)/nonobatch run datasets/magazine --analyze --overwrite -o out/magazine

cluster: .venv/installed
	PYTHON=$(PYTHON) sh deploy/install_tools.sh
	$(BIN)/python deploy/local_cluster.py

serve: .venv/installed-serve
	$(BIN)/nonobatch serve --data out/server

# Five processes even on two cores, since four of them mostly wait: see LANES in tests/conftest.py.
test: .venv/installed-dev
	PYTHON=$(PYTHON) sh deploy/install_tools.sh all
	$(BIN)/pytest -n 5 --dist loadgroup --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install: .venv/installed-dev
	PYTHON=$(PYTHON) sh deploy/install_tools.sh validators seaweedfs
	$(BIN)/python -m tests.release.check_install

# For example: make bench BENCH="--section domino large"
bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.speed $(BENCH)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e .
	touch $@

.venv/installed-serve: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e ".[serve]"
	touch $@ .venv/installed

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e ".[dev]"
	touch $@ .venv/installed .venv/installed-serve
