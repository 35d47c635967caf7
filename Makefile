PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-fast test-checked lint bench clean

demo: .venv/installed
	$(BIN)/patmine sample groceries > .venv/groceries.csv
	$(BIN)/patmine rules .venv/groceries.csv --min-support 0.02 --min-confidence 0.6 --to table

# Kernels check no bounds, so their tests run again, alongside, with the checks compiled in.
test: .venv/installed
	$(MAKE) --jobs 2 --output-sync test-fast test-checked

test-fast:
	$(BIN)/pytest -q

test-checked:
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -p no:cacheprovider tests -m "not slow"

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
