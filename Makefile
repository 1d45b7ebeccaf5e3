VENV ?= .venv
BIN := $(VENV)/bin
UV := $(BIN)/uv --quiet
NEWEST := .venv-newest
NUMPY2 := .venv-gpflow-numpy2
OLDEST := .venv-oldest
EZTAOX := .venv-eztaox
CUPERIOD := .venv-cuperiod

# The first Python that runs and is one of the given minor versions. pyenv's own copies come last.
CANDIDATES := python3 python3.11 python3.12 python3.13 python \
	$(wildcard $(HOME)/.pyenv/versions/3.1[1-3].*/bin/python)
find = $(shell for python in $(CANDIDATES); do \
	$$python -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, n) for n in [$(1)]])' \
	2>/dev/null && echo $$python && break; done)
# Those that GPflow declares come first.
GPFLOW_VERSIONS := 11, 12
PYTHON ?= $(or $(call find,$(GPFLOW_VERSIONS)),$(call find,13))
NEWEST_PYTHON ?= $(call find,13)
EXTRAS_PYTHON ?= $(call find,12)
OLDEST_PYTHON ?= $(call find,11)
need = @test -n "$($(1))" || { echo "This needs Python $(2). Install it, then run make again" \
	"(or make $(1)=/path/to/it)." >&2; exit 1; }

PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
# Notebooks and long statistical checks run once, in `make test`.
TESTS ?= -m "not slow" --ignore tests/test_notebooks.py
GPFLOW_TESTS := tests/training/test_conversion.py tests/kernels/test_gpflow_kernels.py
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-apple-darwin \
	aarch64-apple-darwin x86_64-pc-windows-msvc

BENCHMARKS := $(patsubst benchmarks/%.py,benchmarks.%,$(shell grep -l '^def measure' benchmarks/*.py))
STUDIES := $(patsubst validation/%.py,validation.%,$(shell grep -l '^def measure' validation/*.py))

.PHONY: install demo test test-newest test-gpflow-numpy2 test-oldest platforms lint docs wheel bench validate
.PHONY: test-install has-newest-python

install: $(VENV)/.everything

demo: $(VENV)/.package
	$(BIN)/multiband-gp search --demo --out demo-output

test: install
	$(BIN)/python $(PYTEST)

# Python 3.13 with the newest libraries and LSDB, and without GPflow.
test-newest: $(NEWEST)/.installed
	$(NEWEST)/bin/python $(PYTEST) $(TESTS)

# GPflow without its declared pin, on Python 3.13.
test-gpflow-numpy2: $(NUMPY2)/.installed
	$(NUMPY2)/bin/python -c "import gpflow, numpy; assert numpy.__version__ >= '2'"
	$(NUMPY2)/bin/python $(PYTEST) -m "not slow" $(GPFLOW_TESTS)

# Python 3.11 with every library at its lower bound.
test-oldest: $(OLDEST)/.installed
	$(OLDEST)/bin/python $(PYTEST) $(TESTS)

# New installs outside the checkout. With PyTorch they take gigabytes, so CI leaves them out.
test-install: wheel has-newest-python
	$(call need,EXTRAS_PYTHON,3.12)
	.ci/check-install $(BIN)/uv dist/*.whl $(NEWEST_PYTHON) $(EXTRAS_PYTHON)

# The plain install must need no compiler anywhere.
platforms: install
	mkdir -p build
	$(BIN)/python -c "import configparser; setup = configparser.ConfigParser(); \
		setup.read('setup.cfg'); print(setup['options']['install_requires'])" > build/plain.txt
	set -e; for platform in $(PLATFORMS); do for version in 3.11 3.12 3.13; do \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(UV) pip compile build/plain.txt --only-binary :all: \
		--python-platform $$platform --python-version $$version > /dev/null; done; done

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/sphinx-build -W --keep-going -q $(SPHINXOPTS) -b html docs docs/_build/html

wheel: install
	rm -rf dist build/lib
	$(BIN)/python -m build --wheel > /dev/null

bench: install $(EZTAOX)/.installed $(CUPERIOD)/.installed
	set -e; export MULTIBAND_GP_EZTAOX_PYTHON=$(EZTAOX)/bin/python OMP_NUM_THREADS=1 \
		MULTIBAND_GP_CUPERIOD_PYTHON=$(CUPERIOD)/bin/python; \
	for script in $(BENCHMARKS); do $(BIN)/python -m $$script; done
	$(BIN)/python -m benchmarks.pages benchmarks

validate: install
	set -e; for script in $(STUDIES); do $(BIN)/python -m $$script; done
	$(BIN)/python -m benchmarks.pages validation

has-newest-python:
	$(call need,NEWEST_PYTHON,3.13)

$(BIN)/python:
	$(call need,PYTHON,3.11 to 3.13)
	$(PYTHON) -m venv $(VENV)

$(VENV)/.package: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

# On Python 3.13 the extra leaves out GPflow itself, hence the second step.
$(VENV)/.everything: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable ".[gpflow,arviz,nested,mogptk,outbursts,survey,dev]"
	$(BIN)/pip install --quiet --no-deps "gpflow<3"
	touch $@ $(VENV)/.package

# The plain install must leave every library that LSDB brought as it was.
$(NEWEST)/.installed: setup.cfg | $(VENV)/.everything has-newest-python
	$(UV) venv --clear --python $(NEWEST_PYTHON) $(NEWEST)
	$(UV) pip install --python $(NEWEST) lsdb
	$(UV) pip freeze --python $(NEWEST) > $(NEWEST)/lsdb.txt
	$(UV) pip install --python $(NEWEST) --constraint $(NEWEST)/lsdb.txt \
		--editable ".[arviz,nested,outbursts,survey,test]"
	touch $@

$(NUMPY2)/.installed: setup.cfg | $(VENV)/.everything has-newest-python
	$(UV) venv --clear --python $(NEWEST_PYTHON) $(NUMPY2)
	$(UV) pip install --python $(NUMPY2) --editable ".[tensorflow,test]"
	$(UV) pip install --python $(NUMPY2) --no-deps "gpflow<3"
	touch $@

$(OLDEST)/.installed: setup.cfg | $(VENV)/.everything
	$(call need,OLDEST_PYTHON,3.11)
	$(UV) venv --clear --python $(OLDEST_PYTHON) $(OLDEST)
	$(UV) pip install --python $(OLDEST) --resolution lowest-direct \
		--editable ".[arviz,nested,outbursts,survey]"
	$(UV) pip install --python $(OLDEST) --editable ".[test]"
	touch $@

# EzTaoX brings an old JAX, so the benchmarks keep it apart.
$(EZTAOX)/.installed: | $(BIN)/python
	$(BIN)/python -m venv $(EZTAOX)
	$(EZTAOX)/bin/pip install --quiet "eztaox==0.2.*"
	touch $@

# cuPeriod is under the GPL: a peer to measure against, and never a dependency.
$(CUPERIOD)/.installed: | $(BIN)/python
	$(BIN)/python -m venv $(CUPERIOD)
	$(CUPERIOD)/bin/pip install --quiet "cuperiod==1.2.*" numba
	touch $@
