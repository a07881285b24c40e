PYTHON ?= python3
VENV ?= .venv
PINS ?= constraints.txt
export NO_MKDOCS_2_WARNING := 1
BIN := $(VENV)/bin
DEMO := build/demo
NEWEST := build/newest-$(notdir $(PYTHON))
VERSIONS := $(if $(PINS),--constraint $(PINS),--upgrade --upgrade-strategy eager)
INSTALL := $(BIN)/python -m pip install --quiet $(VERSIONS) --editable

.PHONY: demo docs test pytest test-lowest test-newest

demo: $(VENV)/.installed
	rm -rf $(DEMO)
	$(BIN)/seasoned generate set-cover -o $(DEMO)/past --count 20 --seed 1
	$(BIN)/seasoned generate set-cover -o $(DEMO)/new --count 6 --seed 2
	$(BIN)/seasoned learn $(DEMO)/past -o $(DEMO)/daily.playbook --budget 60
	$(BIN)/seasoned compare $(DEMO)/new --playbook $(DEMO)/daily.playbook

docs: $(VENV)/.installed-docs
	$(BIN)/mkdocs build

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@$(MAKE) --no-print-directory pytest

pytest: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# The tests, with each dependency at the lower bound that pyproject.toml gives it. Use the oldest Python.
test-lowest: build/lowest.txt
	$(MAKE) pytest VENV=build/lowest PINS=$<

# The tests, with the newest release of everything: make test-newest PYTHON=python3.14
# Some of them ask the CBC inside PuLP 3, so the newest PuLP comes last and meets only the tests that can do without.
test-newest:
	rm -f $(NEWEST)/.installed-dev
	$(MAKE) pytest VENV=$(NEWEST) PINS=
	$(NEWEST)/bin/python -m pip install --quiet --upgrade pulp
	$(NEWEST)/bin/pytest tests/plugins/test_pulp_versions.py tests/examples/test_data_centre.py

build/lowest.txt: pyproject.toml
	mkdir -p build
	sed -n '/^dependencies/,/^dev/p' $< | grep -oE '[A-Za-z0-9_-]+>=[0-9.]+' | sed 's/>=/==/' > $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml $(PINS) | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.installed-docs: pyproject.toml $(PINS) | $(BIN)/python
	$(INSTALL) ".[docs]"
	touch $@ $(VENV)/.installed

$(VENV)/.installed-dev: pyproject.toml $(PINS) | $(BIN)/python
	$(INSTALL) ".[dev]"
	touch $@ $(VENV)/.installed $(VENV)/.installed-docs
