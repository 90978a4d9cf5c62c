# `make help` lists the targets. docs/testing.md explains them.

CARGO ?= cargo
# The dev profile runs the IR verifier after every pass. PROFILE=release is what users get.
PROFILE ?= dev
SUITE ?= ../shared
PIPELINES ?= $(SUITE)/shaderdb
PREFIX ?= /usr/local
LLVM_BIN ?= /usr/lib/llvm-22/bin
BIN := $(or $(CARGO_TARGET_DIR),target)/$(patsubst dev,debug,$(PROFILE))

export LLVM_BIN
export PATH := $(PATH):$(LLVM_BIN)

.PHONY: build setup demo test unit lit test-c header install dist test-dist bench-library lint conformance clients bench instructions bench-cycles bench-sim help
# Each target runs cargo or uses every core.
.NOTPARALLEL:

build: setup ## Build the commands
	$(CARGO) build --workspace --profile $(PROFILE)

setup: ## Install the system packages that are missing
	@scripts/setup

demo: build ## Compile the shaders in demo/, show their statistics, and draw with them
	$(BIN)/lgc -stats -o $(BIN)/wheel.elf demo/wheel.vert demo/wheel.geom demo/wheel.frag
	$(BIN)/lgcrun -png $(BIN)/wheel.png demo/wheel.amber
	@echo "The picture is $(BIN)/wheel.png"

test: unit lit test-c ## Run the project's own tests

unit: setup ## Run the Rust tests
	$(CARGO) test --workspace --profile $(PROFILE) --quiet

lit: build ## Run the lit tests and execution cases, or those that match FILTER
	$(LLVM_BIN)/lit -sv --param bin=$(BIN) --param llvm=$(LLVM_BIN) $(if $(FILTER),--filter '$(FILTER)') lit tests/exec

test-c: build ## Install the shared C library under target/, and test it there
	CARGO="$(CARGO)" PROFILE=$(PROFILE) SHARED_ONLY=1 scripts/install $(BIN)/stage
	library/c/tests/run $(BIN)/stage

header: ## Generate lgc9.h again
	LGC9_WRITE_HEADER=1 $(CARGO) test -p lgc9-c --test header --quiet

install: setup ## Install the commands, the Vulkan driver and the C library in PREFIX
	CARGO="$(CARGO)" PROFILE=release scripts/install "$(PREFIX)"

dist: setup ## Pack the same files, with the manual, as target/dist/lgc9-VERSION-MACHINE.tar.gz
	CARGO="$(CARGO)" PROFILE=release scripts/dist

test-dist: dist ## Unpack that archive elsewhere, and test its commands and both libraries
	unpacked=$$(mktemp -d) && trap 'rm -rf "$$unpacked"' EXIT && \
	  tar -C "$$unpacked" --strip-components=1 -xf $(dir $(BIN))dist/lgc9-*.tar.gz && library/c/tests/run "$$unpacked"

bench-library: setup ## Measure the phases, the cache, linking, threads and memory on the .lgc files in PIPELINES
	$(CARGO) bench --workspace --bench library -- $(abspath $(PIPELINES))

lint: setup ## Check formatting and clippy's lints
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets -- -D warnings

conformance: build ## Run the suites in SUITE; ARGS go to the runner
	python3 -m tests.conformance --bin $(BIN) --llvm $(LLVM_BIN) $(SUITE) $(ARGS)
	SUITE=$(abspath $(SUITE)) $(CARGO) test --workspace --profile $(PROFILE) --quiet --test sim -- --ignored --nocapture

clients: build ## Run other people's programs on the Vulkan driver; ARGS name the suites
	@scripts/setup clients
	python3 -m tests.conformance --bin $(BIN) $(or $(ARGS),glmark2 piglit --every 40)

bench: setup ## Compare compile time and code with RADV's ACO, on each [NAME=]FOLDER of .spv files in SHADERS; ARGS go to the runner
	$(CARGO) build --workspace --release --lib --bin lgc --example phases
	python3 -m bench --bin $(dir $(BIN))release $(SHADERS) $(ARGS)

instructions: setup ## Count the instructions of compiling our own shaders, and fail if they have risen; ARGS=--record accepts them
	$(CARGO) build -p lgc9-c --no-default-features --release --target-dir $(dir $(BIN))instructions
	python3 -m bench.instructions $(dir $(BIN))instructions/release $(ARGS)

bench-cycles: setup ## Estimate the cycles of glmark2 and of ggml's BACKEND_OPS, beside the older lgcvk that OLD names
	@scripts/setup clients
	$(CARGO) build --workspace --release
	xvfb-run -a python3 -m bench.cycles $(dir $(BIN))release/lgcvk --results $(dir $(BIN))cycles \
	  $(if $(BACKEND_OPS),--test-backend-ops $(BACKEND_OPS)) $(if $(OLD),--old $(OLD)) $(ARGS)

bench-sim: setup ## Time the simulator on one thread and two, beside the older lgcrun that OLD names, and show its memory
	$(CARGO) build --workspace --release --bin lgcrun
	python3 -m bench.sim $(dir $(BIN))release/lgcrun $(if $(OLD),--old $(OLD)) $(ARGS)
	$(CARGO) bench --workspace --bench sim-memory

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14
