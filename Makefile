PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
FLUX := $(CURDIR)/.flux
TOOLS := $(CURDIR)/.tools/bin
export PATH := $(CURDIR)/$(BIN):$(TOOLS):$(FLUX):$(PATH)

.PHONY: demo test lint controllers conformance play mutants bench tools

demo: $(READY)
	$(BIN)/python scripts/demo.py

# `make test COVERAGE=` is faster. Afterwards, `coverage report -m` lists the lines and branches.
COVERAGE ?= --cov
test: $(READY)
	$(BIN)/pytest -q $(COVERAGE) -n auto --dist loadfile --ignore tests/conformance

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# More workers than cores, since a play mostly waits.
conformance: $(READY) controllers
	$(BIN)/pytest -q -n 3 --dist loadfile tests/conformance

# make play ARGS=tests/scenarios/plain/NAME.txt, or ARGS='--seeds 0:100'
play: $(READY) controllers
	$(BIN)/python -m tests.conformance $(ARGS)

controllers: $(FLUX)/crds

$(FLUX)/crds: $(wildcard tests/conformance/go/go.* tests/conformance/go/driver/*)
	tests/conformance/go/build $(FLUX)

MUTATE := $(BIN)/python -m scripts.mutate
but = $(addprefix --ignore tests/predict/,test_properties.py $(1))
mutants: $(READY)
	$(MUTATE) render/manifests/rules.py -- tests/manifests
	$(MUTATE) render/predict/report/masking -- tests/predict/report
	$(MUTATE) render/flux -- tests/flux tests/predict $(call but,sources/fetching)
	$(MUTATE) render/predict/model -- tests/flux tests/predict $(call but,sources build/helm build/kustomize)

bench: $(READY)
	$(BIN)/python -m bench

# The real programs that some tests and the benchmark use.
tools:
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools --channel conda-forge \
		actionlint crane etcd=3.4 kubernetes-client=1.34 kubernetes-helm=4 kubernetes-server=1.34 \
		kustomize=5.8 'restic>=0.17' shellcheck
	scripts/install-busybox .tools/bin

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
