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

.PHONY: library header test bench clean FORCE

library: $(LIBRARY)

# Cargo leaves out link-time optimisation while it also builds the rlib.
$(LIBRARY): FORCE
	$(CARGO) rustc --lib --locked --release --crate-type cdylib,staticlib
	@ln -sf $(notdir $(LIBRARY)) $(LOADED_AS)

header:
	ZARRPLAN_UPDATE_HEADER=1 $(CARGO) test --locked --test header

test:
	$(CARGO) test --locked

bench: $(LIBRARY)
	benches/run $(WORKLOADS)

clean:
	$(CARGO) clean
	rm -rf build

include examples/examples.mk
