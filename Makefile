# `make demo` and `make test` need only Rust, make and a C compiler. See README.md for the rest.

CARGO ?= cargo
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
RELEASE := $(TARGET)/release
MAJOR := $(shell sed -n 's/^version = "\([0-9]*\)\..*/\1/p' Cargo.toml)

ifeq ($(shell uname),Darwin)
LIBRARY := $(RELEASE)/libzarrplan.dylib
LOADED_AS := $(RELEASE)/libzarrplan.$(MAJOR).dylib
else
LIBRARY := $(RELEASE)/libzarrplan.so
LOADED_AS := $(LIBRARY).$(MAJOR)
endif

CFLAGS ?= -O2
override CFLAGS += -std=c11 -Wall -Wextra -Werror -pedantic -Iinclude
LINK := -L$(RELEASE) -lzarrplan -Wl,-rpath,$(RELEASE)

CLIPPY := $(CARGO) clippy --locked --all-targets --target-dir $(TARGET)

.PHONY: library header test lint check check-library check-install check-fuzz bench clean FORCE

library: $(LIBRARY)

# Cargo leaves out link-time optimisation while it also builds the rlib.
$(LIBRARY): FORCE
	$(CARGO) rustc --lib --locked --release --crate-type cdylib,staticlib
	@ln -sf $(notdir $(LIBRARY)) $(LOADED_AS)

header:
	ZARRPLAN_UPDATE_HEADER=1 $(CARGO) test --locked --test header

test:
	$(CARGO) test --locked
	$(CARGO) run --locked --quiet --example read_projections
	$(CARGO) run --locked --quiet --example threaded_gather

lint:
	for crate in . benches fuzz; do $(CARGO) fmt --manifest-path $$crate/Cargo.toml --all --check || exit; done
	$(CLIPPY) -- -D warnings
	$(CLIPPY) --no-default-features -- -D warnings
	$(CLIPPY) --manifest-path benches/Cargo.toml --workspace -- -D warnings
	$(CLIPPY) --manifest-path fuzz/Cargo.toml -- -D warnings
	RUSTDOCFLAGS='-D warnings' $(CARGO) doc --locked --no-deps
	tools/python -m ruff check
	tools/python -m ruff format --check benches bindings tests
	tools/python -m mypy --strict --exclude '/test_' benches/python bindings/stores.py

check: check-library check-install check-fuzz

check-library: test lint examples
	ZARRPLAN_SHIPPED_LIBRARY=$(LIBRARY) $(CARGO) test --locked --test c_tests
	tests/abi/check $(RELEASE)
	tests/abi/selftest $(RELEASE)
	ZARRPLAN_LIBRARY=$(LIBRARY) tools/python -m pytest -q tests/peers tests/docs
	ZARRPLAN_LIBRARY=$(LIBRARY) tools/python -m pytest -q benches/python

check-install:
	tests/install/run build/prefix
	bindings/check build/prefix

check-fuzz:
	fuzz/run 5

bench: $(LIBRARY)
	benches/run $(WORKLOADS)

clean:
	$(CARGO) clean
	rm -rf build

include examples/examples.mk
