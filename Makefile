PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench validate backtest valkey stores

demo: .venv/ready
	@$(BIN)/sizer plan avi tps=20k cipher=ec throughput=5Gbps connections=1M

test: .venv/ready
	$(BIN)/pytest -q -n auto

lint: .venv/ready-to-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src

bench: .venv/ready
	$(BIN)/python -m benchmarks.speed $(ARGS)

validate: .venv/ready
	$(BIN)/python -m benchmarks.validate $(ARGS)

valkey: .venv/ready
	$(BIN)/python -m benchmarks.valkey

stores: .venv/ready
	$(BIN)/python -m benchmarks.stores

backtest: .venv/ready
	$(BIN)/python -m benchmarks.backtest $(FOLDERS)

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	$(BIN)/python -m compileall -q src
	@touch $@

.venv/ready-to-lint: .venv/ready
	$(BIN)/pip install --quiet --editable '.[lint]'
	@touch $@
