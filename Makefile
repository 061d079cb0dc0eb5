PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin

.PHONY: demo install test lint

demo: .venv/.installed
	$(BIN)/snakemake --cores $(CORES)
	@echo "Open results/report.html"

install: .venv/.installed

test: .venv/.installed
	$(BIN)/pytest --numprocesses 4 --dist loadfile

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

.venv/.installed: envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "befund needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
