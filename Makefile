PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench calibrate fuzz snapshots screenshots

run: .venv/has-app
	$(BIN)/evalstats app $(ARGS)

test: .venv/has-tools .venv/has-browser
	$(BIN)/pytest --numprocesses=auto --dist=loadfile $(ARGS)

lint: .venv/has-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-tools .venv/has-browser
	$(BIN)/python -m tests.benchmarks $(ARGS)

calibrate: .venv/has-tools
	$(BIN)/python -m tests.calibration

fuzz: .venv/has-tools
	$(INSTALL) atheris
	$(BIN)/python -m tests.fuzz $(ARGS)

snapshots: .venv/has-tools
	$(BIN)/python -m tests.snapshots $(ARGS)

screenshots: .venv/has-tools .venv/has-browser
	$(BIN)/python -m tests.browser.screenshots

INSTALL = $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/has-app: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/has-tools: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/has-app

# Any Chromium will do. As root on Debian, take the system's; otherwise Playwright fetches its own.
.venv/has-browser: | .venv/has-tools
	command -v chromium || command -v chromium-browser || command -v google-chrome \
	  || { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium fonts-liberation >/dev/null; } \
	  || $(BIN)/playwright install chromium
	touch $@
