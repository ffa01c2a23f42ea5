# make stage-b RECIPE=carla-camvid ARGS="--data-root ~/data --trainer.devices=2"
RECIPE ?= demo
ARGS ?=
SWEEP ?= alpha
MOMENTS ?= 100
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv

BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=2 --dist=worksteal
PACKAGES := callbacks cli core datamodules inference lightning_modules networks reports stages

.PHONY: help install demo smoke stage-a stage-b stage-c stage-d retouch baselines active sweep sweep-wandb cues fusion outlier test test-long faults gpu bench lint format

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z].*## / { printf "  %-32s %s\n", $$1, $$2 }' Makefile

install: $(INSTALLED) ## Install into .venv; every other target does this when it has to

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c '' || { echo "$(PYTHON) is needed. Install it, or name it: make PYTHON=PATH"; exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --editable '.[dev]'
	@touch $@

demo smoke: $(INSTALLED) ## Run every stage of that recipe on the built-in world
	$(BIN)/cuebridge run $@ $(ARGS)

stage-a stage-b stage-c stage-d: $(INSTALLED) ## Run one stage of RECIPE, and what it needs
	$(BIN)/cuebridge run $(RECIPE) $(subst -,_,$@) $(ARGS)

retouch: $(INSTALLED) ## Run RECIPE's retoucher, for an expert that must stay frozen
	$(BIN)/cuebridge run $(RECIPE) $@ $(ARGS)

baselines: $(INSTALLED) ## Run RECIPE's from-scratch, fine-tuned and oracle baselines
	$(BIN)/cuebridge run $(RECIPE) $@ $(ARGS)

active: $(INSTALLED) ## Query labels and retrain RECIPE's stage c, in episodes
	$(BIN)/cuebridge run $(RECIPE) $@ $(ARGS)

sweep: $(INSTALLED) ## Run SWEEP (alpha, labels or a file) on RECIPE, with no server
	$(BIN)/cuebridge sweep $(SWEEP) --local --recipe $(RECIPE) $(ARGS)

sweep-wandb: $(INSTALLED) ## Create that sweep on W&B's server, and start an agent
	$(BIN)/cuebridge sweep $(SWEEP) --recipe $(RECIPE) $(ARGS)

cues fusion: $(INSTALLED) ## Run RECIPE's cue study, or the late fusion of its experts
	$(BIN)/cuebridge run $(RECIPE) $@ $(ARGS)

outlier: $(INSTALLED) ## Run RECIPE's outlier head, and the segmenter that it goes on
	$(BIN)/cuebridge run $(RECIPE) $@ $(ARGS)

test: $(INSTALLED) ## Run the tests
	$(PYTEST) -m "not long" $(ARGS)

test-long: $(INSTALLED) ## Run the slowest tests: every shipped recipe, the tutorial, installing
	$(PYTEST) -m long $(ARGS)

faults: $(INSTALLED) ## Stop runs at MOMENTS seeded moments, and run many ranks and runners at once
	OMP_NUM_THREADS=1 MOMENTS=$(MOMENTS) $(BIN)/pytest tests/faults $(ARGS)

gpu: $(INSTALLED) ## On a CUDA GPU, run every stage and then the benchmarks
	$(BIN)/pytest tests/gpu
	$(MAKE) bench

bench: $(INSTALLED) ## Time every path beside its peer; EED_PEER and CYCLEGAN_PEER name checkouts
	$(BIN)/python benchmarks/training.py $(if $(CYCLEGAN_PEER),--peer $(CYCLEGAN_PEER))
	$(BIN)/python benchmarks/eed.py $(if $(EED_PEER),--peer $(EED_PEER))
	for name in predict loading miou ranking texture query startup stage_c; do \
		echo "== $$name"; $(BIN)/python benchmarks/$$name.py || exit; done

# mypy and import-linter cannot follow the package-dir mapping, so they get a tree of links.
lint: $(INSTALLED) ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@rm -rf .typecheck && mkdir -p .typecheck/cuebridge && touch .typecheck/cuebridge/__init__.py
	@for package in $(PACKAGES); do ln -s ../../$$package .typecheck/cuebridge/; done
	cd .typecheck && $(abspath $(BIN))/mypy --config-file ../pyproject.toml
	cd .typecheck && $(abspath $(BIN))/lint-imports ../pyproject.toml --no-cache --no-logo

format: $(INSTALLED) ## Format the code and sort its imports
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
