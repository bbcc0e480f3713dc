PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench

demo: .venv/.with-run  ## Show a real closure from this project's own rules
	$(BIN)/cos anchor store:migrations --intent "Add a column to the ledger" --target "Old ledgers still open"

test: .venv/.with-dev
	$(BIN)/pytest -q -n auto $(TESTS)

lint: .venv/.with-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cog --check --diff --verbosity=1 -I . README.md docs/*.md

docs: .venv/.with-dev  ## Run the examples in the manual again
	$(BIN)/cog -r --verbosity=1 -I . README.md docs/*.md

bench: .venv/.with-all
	$(BIN)/python -m bench.speed $(ARGS)

.venv/.with-%: pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q --disable-pip-version-check -e ".$(if $(filter run,$*),,[$*])"
	touch $@
