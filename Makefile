# Each target builds the virtual environment it needs from pinned versions.
PYTHON ?= python3
BIN := .venv/bin
CONTRACT_TESTS := recorded released released_0_2_0 gymnasium_contract vec_env_contract sb3_agents
FLOOR_TESTS := $(CONTRACT_TESTS) configs standings
NEWEST_TESTS := $(CONTRACT_TESTS) apis identities changed_agents
test_files = $(foreach name,$(1),$(wildcard tests/test_$(name).py tests/*/test_$(name).py))

.PHONY: demo test lint docs benchmark examples notebooks floors cluster platforms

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
	.venv-floors/bin/pytest -q $(call test_files,$(FLOOR_TESTS))

# Two Ray nodes. `ray start` asks cloud metadata addresses, so they get a network of loopback alone.
cluster: .venv/dev.stamp
	unshare --map-root-user --net sh -c 'ip link set lo up && $(BIN)/pytest -q tests/two_nodes.py'

# The newest Python that pyproject.toml allows, and x86-64 in an emulator. It needs micromamba, and
# Debian's qemu-user and libc6-amd64-cross. The agents are too slow to compile there.
platforms: .venv-newest/ready.stamp .venv-x86/ready.stamp
	.venv-newest/bin/pytest -q $(call test_files,$(NEWEST_TESTS))
	qemu-x86_64 -L /usr/x86_64-linux-gnu .venv-x86/bin/python -m pytest -q \
		$(call test_files,recorded) -k "not seeded_agents"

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

.venv-newest/ready.stamp: pyproject.toml
	micromamba create -q -y -p ./.venv-newest -c conda-forge python=3.14 pip
	.venv-newest/bin/pip install -q pytest moviepy -e '.[open-spiel,window]'
	touch $@

# The host's pip fetches the wheels. The recorded games need no torch, whose x86-64 wheel brings CUDA.
X86_WHEELS := --python-version 3.11 --only-binary=:all: --target .venv-x86/lib/python3.11/site-packages \
	--platform manylinux_2_28_x86_64 --platform manylinux_2_27_x86_64 --platform manylinux2014_x86_64
.venv-x86/ready.stamp: .venv/base.stamp
	micromamba create -q -y -p ./.venv-x86 -c conda-forge --platform linux-64 --no-pyc python=3.11 libstdcxx
	$(BIN)/python tests/floors.py | grep -Ev 'torch|baselines|sb3|tensorboard' | cut -d= -f1 > .venv-x86/needs.txt
	$(BIN)/pip install -q -c constraints.txt $(X86_WHEELS) pytest -r .venv-x86/needs.txt
	touch $@
