VENV ?= .venv
BIN := $(VENV)/bin
EZTAOX := .venv-eztaox

# The first of these that runs and that GPflow supports. pyenv's own copies come last.
CANDIDATES := python3 python3.11 python3.12 python \
	$(wildcard $(HOME)/.pyenv/versions/3.1[12].*/bin/python)
SUPPORTED := import sys; sys.exit(sys.version_info[:2] not in ((3, 11), (3, 12)))
PYTHON ?= $(shell for python in $(CANDIDATES); do \
	$$python -c '$(SUPPORTED)' 2>/dev/null && echo $$python && break; done)

BENCHMARKS := $(patsubst benchmarks/%.py,benchmarks.%,$(shell grep -l '^def measure' benchmarks/*.py))
STUDIES := $(patsubst validation/%.py,validation.%,$(shell grep -l '^def measure' validation/*.py))

.PHONY: install demo test lint docs wheel bench validate

install: $(VENV)/.everything

demo: $(VENV)/.package
	$(BIN)/multiband-gp search --demo --out demo-output

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/sphinx-build -W --keep-going -q -b html docs docs/_build/html

wheel: install
	rm -rf dist build/lib
	$(BIN)/python -m build --wheel > /dev/null

bench: install $(EZTAOX)/.installed
	set -e; export MULTIBAND_GP_EZTAOX_PYTHON=$(EZTAOX)/bin/python OMP_NUM_THREADS=1; \
	for script in $(BENCHMARKS); do $(BIN)/python -m $$script; done
	$(BIN)/python -m benchmarks.pages benchmarks

validate: install
	set -e; for script in $(STUDIES); do $(BIN)/python -m $$script; done
	$(BIN)/python -m benchmarks.pages validation

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "multiband_gp needs Python 3.11 or 3.12, the ones that GPflow" \
		"supports. Install either, then run make again (or make PYTHON=/path/to/it)." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.package: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.everything: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[gpflow,arviz,nested,mogptk,outbursts,survey,dev]"
	touch $@ $(VENV)/.package

# EzTaoX brings an old JAX, so the benchmarks keep it apart.
$(EZTAOX)/.installed: | $(BIN)/python
	$(BIN)/python -m venv $(EZTAOX)
	$(EZTAOX)/bin/pip install --quiet "eztaox==0.2.*"
	touch $@
