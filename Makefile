PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin

.PHONY: demo install test lint schema

demo: .venv/.installed
	$(BIN)/snakemake --cores $(CORES)
	@echo "Open results/report.html"

install: .venv/.installed

test: .venv/.mlflow
	$(BIN)/pytest --numprocesses 4 --dist loadfile

lint: .venv/.mlflow
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

schema: .venv/.installed
	$(BIN)/python tests/schema.py > config/schema.json

.venv/.mlflow: .venv/.installed envs/mlflow.txt
	$(BIN)/pip install --quiet --no-deps --requirement envs/mlflow.txt
	touch $@

.venv/.installed: envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "befund needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --use-pep517 --requirement envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
