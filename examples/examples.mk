# The C examples. The top Makefile defines CC, CFLAGS, LIBRARY and LINK.

MPICC ?= mpicc
EXAMPLES := build/examples
ZARR_IO_FILES := $(wildcard examples/c/zarr_io/*.[ch])
ZARR_IO_MODULES := $(filter-out %/main.c %.h,$(ZARR_IO_FILES))
ZARR_IO_LIBS ?= -lblosc -lbz2 -lcjson -llz4 -lz -lzstd

# $(call has_headers,COMPILER,HEADERS) is empty if the compiler or one of the headers is missing.
has_headers = $(shell $(1) $(CFLAGS) $(addprefix -include ,$(2)) -E -x c /dev/null \
	>/dev/null 2>&1 && echo yes)
HAS_CODECS := $(call has_headers,$(CC),blosc.h bzlib.h cjson/cJSON.h lz4.h zlib.h zstd.h)
HAS_MPI := $(and $(HAS_CODECS),$(call has_headers,$(MPICC),mpi.h))

.PHONY: examples demo

examples: $(EXAMPLES)/explain $(if $(HAS_CODECS),$(EXAMPLES)/zarr_io) \
		$(if $(HAS_MPI),$(EXAMPLES)/mpi_read)
ifeq ($(HAS_CODECS),)
	@echo "zarr_io is not built: it needs cJSON and five compression libraries (Debian:" \
		"libblosc-dev libbz2-dev libcjson-dev liblz4-dev libzstd-dev zlib1g-dev)."
endif
ifeq ($(HAS_MPI),)
	@echo "mpi_read is not built: it needs MPI (Debian: mpich libmpich-dev) and what zarr_io needs."
endif

demo: $(EXAMPLES)/explain
	$< examples/data/regular/zarr.json '5:35, 20:70'
	@echo
	$< --outer examples/data/rectilinear/zarr.json '31:91, [170, 3, 95]'
	@echo
	$< examples/data/sharded/zarr.json '[700, 10, 40], [5, 900, 910]'
	@echo
	$< examples/data/v2/.zarray '750:100:-2'

$(EXAMPLES)/explain: examples/c/explain.c include/zarrplan.h $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $< $(LINK)

$(EXAMPLES)/zarr_io: $(ZARR_IO_FILES) include/zarrplan.h $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$(ZARR_IO_FILES)) $(LINK) $(ZARR_IO_LIBS)

$(EXAMPLES)/mpi_read: examples/c/mpi_read.c $(ZARR_IO_FILES) include/zarrplan.h $(LIBRARY)
	@mkdir -p $(@D)
	$(MPICC) $(CFLAGS) -o $@ $< $(ZARR_IO_MODULES) $(LINK) $(ZARR_IO_LIBS)
