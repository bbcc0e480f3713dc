PYTHON ?= python3
BIN := .venv/bin
BIOME_VERSION := 2.6.12
BIOME_HOME := .venv/biome-$(BIOME_VERSION)
BIOME := $(BIOME_HOME)/node_modules/.bin/biome

.PHONY: demo test test-clients lint biome docs bench

demo: .venv/.with-run  ## Play a short session through the real hooks, in a scratch project
	@$(BIN)/python -m docs.demo

# The tests wait a good deal, for locks, clocks and other processes. So each core gets two workers.
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(2 * os.cpu_count(), 16))')

test: .venv/.with-dev
	$(BIN)/pytest -q -n $(WORKERS) --dist worksteal -m "not client" $(TESTS)

test-clients: .venv/.with-dev  ## Drive the real agent clients against a scripted model
	$(BIN)/pytest -q -n auto -m client -rsfE $(TESTS)

lint: .venv/.with-all biome
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci --error-on-warnings cos/insight/page
	$(BIOME) lint --error-on-warnings hooks
	$(BIN)/cog --check --diff --verbosity=1 -I . README.md docs/*.md

docs: .venv/.with-dev  ## Run the examples in the manual again
	$(BIN)/cog -r --verbosity=1 -I . README.md docs/*.md

bench: .venv/.with-all
	$(BIN)/python -m bench.speed $(ARGS)

biome: $(BIOME)  ## Install the linter for scripts, CSS and HTML

# Without a lock file, which would name the registry of whoever wrote it.
$(BIOME):
	npm install --prefix $(BIOME_HOME) --no-save --no-package-lock --no-audit --no-fund \
		@biomejs/biome@$(BIOME_VERSION)

.venv/.with-%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q --disable-pip-version-check -e ".$(if $(filter run,$*),,[$*])"
	touch $@
