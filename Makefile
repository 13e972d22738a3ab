# Short names for `uv run` commands. Without uv on the PATH, pip puts one in .uv/.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.uv/bin/uv)
RUN := $(UV) run

.PHONY: run test lint bench calibrate fuzz snapshots screenshots
run test lint bench calibrate fuzz snapshots screenshots: | $(UV)

run:
	$(RUN) evalstats app $(ARGS)

test:
	$(RUN) pytest $(ARGS)

lint:
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

bench:
	$(RUN) python -m tests.benchmarks $(ARGS)

calibrate:
	$(RUN) python -m tests.calibration

fuzz:
	$(RUN) --with atheris python -m tests.fuzz $(ARGS)

snapshots:
	$(RUN) python -m tests.snapshots $(ARGS)

screenshots:
	$(RUN) python -m tests.browser.screenshots

.uv/bin/uv:
	$(PYTHON) -m venv --clear .uv
	.uv/bin/pip install --quiet --disable-pip-version-check --only-binary=uv uv
