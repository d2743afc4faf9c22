PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: setup up demo lint test test-e2e bench fuzz docs

setup: $(INSTALLED)

$(INSTALLED): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Backscroll needs Python 3.11 or later. Name one with: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

up: setup
	$(BIN)/backscroll-server up $(ARGS)

demo: setup
	$(BIN)/python -m backend.standalone.demo $(ARGS)

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test test-e2e: export PYTHONHASHSEED ?= 0

test: lint
	$(BIN)/pytest -n 2 $(PYTEST_ARGS)

# Everything is downloaded first: the tests run in a network namespace that has only loopback.
test-e2e: export BACKSCROLL_CACHE_DIR ?= $(CURDIR)/.cache
test-e2e: setup
	$(BIN)/python -m tests.e2e.support.prepare
	$(BIN)/python -m tests.support.downloads
	$(BIN)/python -m tests.e2e.support.isolated $(BIN)/pytest tests/e2e $(PYTEST_ARGS)

bench: setup
	$(BIN)/python -m tests.bench $(ARGS)

# atheris has no build for every platform, so it is not in the lock file.
fuzz: setup
	$(BIN)/pip install --quiet atheris
	for target in parsers redactor compressors; do $(BIN)/python -m tests.fuzz $$target $(ARGS) || exit; done

docs: setup
	$(BIN)/python -m tests.reference
