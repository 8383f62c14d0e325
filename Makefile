# `make demo` and `make test` need only Rust, make and a C compiler. `make check` and `make cross`
# also need the Debian packages that `tools/packages` installs, and micromamba.

CARGO ?= cargo
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
RELEASE := $(TARGET)/release
HOST := $(shell $(CARGO) -vV | sed -n 's/^host: //p')
BUILT := $(TARGET)/$(HOST)/release
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
MAJOR := $(firstword $(subst ., ,$(VERSION)))

ifeq ($(shell uname),Darwin)
LIBRARY := $(RELEASE)/libzarrplan.dylib
LOADED_AS := $(RELEASE)/libzarrplan.$(MAJOR).dylib
ARCHIVE := $(BUILT)/libzarrplan.a
else
LIBRARY := $(RELEASE)/libzarrplan.so
LOADED_AS := $(LIBRARY).$(MAJOR)
ARCHIVE := $(BUILT)/localized/libzarrplan.a
endif

CFLAGS ?= -O2
# Not added to CFLAGS, which cargo takes from the environment for the C in our dependencies.
EXAMPLE_CFLAGS := -std=c11 -Wall -Wextra -Werror -pedantic -Iinclude
LINK := -L$(RELEASE) -lzarrplan -Wl,-rpath,$(RELEASE)

CLIPPY := tools/type-check $(HOST) clippy --target-dir $(TARGET)
OLDEST := tools/oldest-rust $(HOST)
ARM := aarch64-unknown-linux-gnu
WRITE_HEADER := $(CARGO) run --locked --quiet --package zarrplan-header $(VERSION)

# The parts of `make check`, which can run side by side. Those that need the library come last.
CHECKS := test lint check-oldest-rust check-bindings check-examples check-shipped check-install
# Each of these compiles everything again, for which CI has no time.
SANITIZED := check-fuzz check-threads
CROSS := cross-aarch64 cross-s390x cross-i686 cross-windows cross-macos cross-msvc

.PHONY: library header lint-rivals check check-library list-checks cross bench clean FORCE
.PHONY: dist check-dist $(CHECKS) $(SANITIZED) $(CROSS)

library: $(LIBRARY)

# Cargo leaves out link-time optimisation while it also builds the rlib. CMake runs the same command,
# so the tests of installing share this build.
$(LIBRARY): FORCE
	$(CARGO) rustc --lib --locked --release --crate-type cdylib,staticlib --target $(HOST)
	@[ $(ARCHIVE) = $(BUILT)/libzarrplan.a ] || [ $(ARCHIVE) -nt $(BUILT)/libzarrplan.a ] || \
		tools/localize-archive $(BUILT)/$(@F) $(BUILT)/libzarrplan.a $(ARCHIVE) $(CC) -Wl,-S
	@for built in $(BUILT)/$(@F) $(ARCHIVE); do \
		[ $$built -ef $(@D)/$${built##*/} ] || ln -f $$built $(@D) || exit; done
	@ln -sf $(@F) $(LOADED_AS)

header:
	$(WRITE_HEADER) include/zarrplan.h

test:
	$(CARGO) test --locked
	$(CARGO) run --locked --quiet --example read_projections
	$(CARGO) run --locked --quiet --example threaded_gather
	$(CARGO) run --locked --quiet --example parallel_shards

# The header's tool is linted as it is built, which spares a second pass over cbindgen.
lint:
	for crate in . benches fuzz; do $(CARGO) fmt --manifest-path $$crate/Cargo.toml --all --check || exit; done
	RUSTC_WORKSPACE_WRAPPER=clippy-driver $(WRITE_HEADER) build/zarrplan.h
	@diff include/zarrplan.h build/zarrplan.h || { echo 'The header is stale: run `make header`.'; exit 1; }
	$(CLIPPY) --all-targets -- -D warnings
	$(CLIPPY) --all-targets --no-default-features -- -D warnings
	$(CLIPPY) --no-default-features --features capi -- -D warnings
	$(CLIPPY) --manifest-path benches/Cargo.toml -- -D warnings
	$(CLIPPY) --manifest-path fuzz/Cargo.toml --no-default-features -- -D warnings
	RUSTDOCFLAGS='-D warnings' tools/type-check $(HOST) doc --no-deps
	tools/python -m ruff check
	tools/python -m ruff format --check benches bindings tests
	tools/python -m mypy --strict --exclude '/test_' benches/driver benches/python bindings/stores.py tests/abi

# The benchmarks that compile zarrs, which takes minutes.
lint-rivals:
	$(CARGO) clippy --locked --target-dir $(TARGET) --manifest-path benches/Cargo.toml --workspace \
		--all-targets -- -D warnings

check: $(CHECKS) $(SANITIZED)

list-checks:
	@echo $(CHECKS)

check-library: test lint check-examples check-shipped

check-shipped: $(LIBRARY)
	ZARRPLAN_SHIPPED_LIBRARY=$(LIBRARY) $(CARGO) test --locked --test c_tests

check-examples: examples demo
	ZARRPLAN_LIBRARY=$(LIBRARY) tools/python -m pytest -q tests/peers tests/docs

check-install: $(LIBRARY)
	tests/install/run build/install-test

# The last commit with every crate that it needs, so that it builds with no network.
dist: NAME := zarrplan-$(VERSION)
dist:
	rm -rf build/dist && mkdir -p build/dist/$(NAME)/.cargo
	git archive -o build/dist/sources.tar HEAD
	cd build/dist/$(NAME) && tar -xf ../sources.tar && \
		$(CARGO) vendor --locked --versioned-dirs --respect-source-config >../config.toml && \
		mv ../config.toml .cargo
	tar -C build/dist -czf build/$(NAME).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--mode=go=rX --mtime=@$$(git log -1 --format=%ct) $(NAME)
	rm -rf build/dist

# Not a part of `make check`, since it compiles everything afresh, several times.
check-dist:
	tools/toolchain tests/install/dist

check-bindings: $(LIBRARY)
	cmake -S . -B build/check-bindings -DCMAKE_INSTALL_LIBDIR=lib -DZARRPLAN_CARGO_TARGET_DIR=$(TARGET)
	cmake --build build/check-bindings
	cmake --install build/check-bindings --prefix build/prefix
	bindings/check build/prefix

# Unoptimised, since compiling takes far longer than these few seconds of search.
check-fuzz:
	FUZZ_PROFILE=dev fuzz/run 2

check-threads:
	tools/thread-sanitizer

# For Arm, whose kernels no other check compiles. check-threads builds this machine's with the same
# Rust. rustdoc leaves the pages of removed items in place.
check-oldest-rust:
	$(OLDEST) tools/type-check $(ARM) check --target-dir build/oldest-rust
	rm -rf build/oldest-rust/$(ARM)/doc
	$(OLDEST) tools/type-check $(ARM) doc --no-deps --target-dir build/oldest-rust
	tools/python tests/abi/rust_api.py build/oldest-rust/$(ARM)/doc/zarrplan
	$(OLDEST) tools/python -m pytest -q tests/abi

cross: $(CROSS)

$(CROSS):
	tools/cross $(@:cross-%=%)

bench: $(LIBRARY)
	benches/run $(WORKLOADS)

clean:
	$(CARGO) clean
	rm -rf build

include examples/examples.mk
