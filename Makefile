# Each target builds the virtual environment it needs from pinned versions.
PYTHON ?= python3
BIN := .venv/bin
FLOOR_TESTS := recorded released gymnasium_contract vec_env_contract sb3_agents configs standings

.PHONY: demo test lint docs benchmark examples notebooks floors

demo: .venv/base.stamp
	$(BIN)/twelve train labors

test: .venv/dev.stamp
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --strict -p twelve

docs: .venv/dev.stamp
	$(BIN)/sphinx-build -q --fail-on-warning --fresh-env docs build/manual

benchmark: .venv/peers.stamp
	$(BIN)/python benchmarks/speed.py --chart docs/images/speed.png

notebooks: .venv/dev.stamp
	$(BIN)/python notebooks/refresh.py

examples: .venv-examples/ready.stamp
	set -e; for name in maskable_ppo rllib_ppo torchrl_ppo tianshou_dqn; do \
		.venv-examples/bin/python examples/$$name.py; done

# The oldest libraries that pyproject.toml allows: both games, the adapters and a tiny training.
floors:
	$(PYTHON) -m venv --clear .venv-floors
	$(PYTHON) tests/floors.py > .venv-floors/floors.txt
	.venv-floors/bin/pip install -q -r .venv-floors/floors.txt pytest moviepy -e .
	.venv-floors/bin/pytest -q $(foreach name,$(FLOOR_TESTS),$(wildcard tests/test_$(name).py tests/*/test_$(name).py))

.venv/base.stamp: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/dev.stamp: .venv/base.stamp
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@

.venv/peers.stamp: .venv/dev.stamp benchmarks/requirements.txt
	$(BIN)/pip install -q -c constraints.txt -r benchmarks/requirements.txt
	touch $@

# RLlib and Tianshou hold Gymnasium and pandas back, so they get an environment of their own.
.venv-examples/ready.stamp: pyproject.toml examples/requirements.txt
	$(PYTHON) -m venv .venv-examples
	.venv-examples/bin/pip install -q -r examples/requirements.txt -e .
	touch $@
