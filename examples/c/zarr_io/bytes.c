#include "zarr_io.h"

bool bytes_resize(bytes *self, uint64_t size) {
  void *data = size <= PTRDIFF_MAX ? realloc(self->data, size ? (size_t)size : 1) : NULL;
  if (data) *self = (bytes){data, (size_t)size};
  return data || fail("out of memory for %ju bytes", (uintmax_t)size);
}

bytes bytes_slice(bytes whole, int64_t offset, int64_t size) {
  return (bytes){whole.data + offset, (size_t)size};
}

void *allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) fail("out of memory for %zu items of %zu bytes", count, size);
  return memory;
}
