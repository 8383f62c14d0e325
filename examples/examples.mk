# The C examples. The top Makefile defines CC, CFLAGS, EXAMPLE_CFLAGS, LIBRARY and LINK.

MPICC ?= mpicc
EXAMPLES := build/examples
HAS_MPI := $(shell $(MPICC) -include mpi.h -E -x c /dev/null >/dev/null 2>&1 && echo yes)
DEMO := build/weather.zarr
DEMO_SELECTION := 0:300:100, 45, [3, 5, 100]

.PHONY: examples demo

examples: $(addprefix $(EXAMPLES)/,demo explain rechunk stations tables zarr_io $(if $(HAS_MPI),mpi_read))
ifeq ($(HAS_MPI),)
	@echo "Without MPI (Debian: mpich libmpich-dev), mpi_read is not built and rechunk is one process."
endif

demo: $(EXAMPLES)/demo $(EXAMPLES)/explain
	@rm -rf $(DEMO)
	$(EXAMPLES)/demo $(DEMO) '$(DEMO_SELECTION)'
	@echo
	$(EXAMPLES)/explain $(DEMO)/temperature/zarr.json '$(DEMO_SELECTION)'

EXAMPLE_CC = $(CC)
ifneq ($(HAS_MPI),)
$(EXAMPLES)/mpi_read $(EXAMPLES)/rechunk: EXAMPLE_CC = $(MPICC) -DWITH_MPI
endif

$(EXAMPLES)/%: examples/c/%.c include/zarrplan.h $(LIBRARY)
	@mkdir -p $(@D)
	$(EXAMPLE_CC) $(CFLAGS) $(EXAMPLE_CFLAGS) -o $@ $< $(LINK)
