PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := .venv/installed

.PHONY: install atlas study figures verify test lint bench lock

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cvstudy needs Python 3.11 or later; try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation --editable .
	touch $@

# Run or resume the atlas, here or with SCHEDULER=tcp://HOST:PORT on Dask. Its tables are committed.
atlas: install
	$(BIN)/python -m studies.atlas $(if $(SCHEDULER),--scheduler $(SCHEDULER)) $(if $(ONLY),--only $(ONLY)) $(if $(OUT),--out $(OUT))

# Run every study, then write the tables, figures and report under results/.
study: install
	$(BIN)/python -m studies.report run $(if $(REPLICATES),--replicates $(REPLICATES)) $(if $(OUT),--out $(OUT)) $(if $(ONLY),--only "$(ONLY)")

# Redraw the figures and pages from the committed tables.
figures: install
	$(BIN)/python -m studies.report figures $(if $(OUT),--out $(OUT))

# Recompute each scenario's first replicates, or with FULL=1 every committed number.
verify: install
	$(BIN)/python -m studies.report verify $(if $(FULL),--full)

test: install
	$(BIN)/python -m pytest --quiet --numprocesses 2 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: install
	$(BIN)/python -m tests.benchmarks $(ONLY)

# Pin today's newest versions of everything that pyproject.toml asks for.
lock:
	$(PYTHON) -m venv --clear build/lock
	$(BIN:.venv%=build/lock%)/python -m pip install --quiet --upgrade pip
	$(BIN:.venv%=build/lock%)/python -m pip install --quiet --group dev ".[dask]"
	$(BIN:.venv%=build/lock%)/python -m pip freeze --exclude cvstudy > requirements.lock
