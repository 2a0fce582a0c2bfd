VENV ?= .venv
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := $(VENV)/Scripts
else
PYTHON ?= python3
BIN := $(VENV)/bin
endif

.PHONY: demo test lint setup

demo: $(VENV)/.demo
	$(BIN)/python -m wargus_lite_scripts transfer

test: $(VENV)/.develop
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

# mypy knows a package by its folder's name, so scripts/ gets a link under its installed name.
lint: $(VENV)/.develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p $(VENV)/typing && ln -sfn "$(CURDIR)/scripts" $(VENV)/typing/wargus_lite_scripts
	MYPYPATH=$(VENV)/typing $(BIN)/mypy -p wargus_lite -p agents -p wargus_lite_scripts
	$(BIN)/lint-imports

setup: $(VENV)/.develop

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.develop: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[test,lint]"
	touch $@
