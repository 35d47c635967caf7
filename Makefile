PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -p no:cacheprovider
NO_KERNELS := cli explorer privacy viz test_compare.py test_docs.py test_mlxtend.py

.PHONY: demo test test-fast test-checked test-spark test-slow lint bench clean

demo: .venv/installed
	$(BIN)/patmine sample groceries > .venv/groceries.csv
	$(BIN)/patmine rules .venv/groceries.csv --min-support 0.02 --min-confidence 0.6 --to table

# Kernels check no bounds, so their tests run again with the checks compiled in. The parts run two
# at a time, the longest first.
test: .venv/installed
	$(MAKE) --jobs 2 --keep-going --output-sync test-fast test-checked test-spark test-slow

test-fast:
	$(PYTEST) -m "not slow"

test-checked:
	NUMBA_BOUNDSCHECK=1 $(PYTEST) tests -m "not slow" $(NO_KERNELS:%=--ignore=tests/%)

test-spark:
	$(PYTEST) -m "slow and cluster"

test-slow:
	$(PYTEST) -m "slow and not cluster"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf .venv .peers dist

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt -e ".[all]"
	touch $@
