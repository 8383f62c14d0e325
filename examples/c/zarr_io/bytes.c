#include "bytes.h"

#include <stdlib.h>
#include <string.h>

bool bytes_reserve(bytes *self, size_t extra, zarrplan_error *error) {
  const bool owned = self->capacity > 0;
  if (owned && extra <= self->capacity - self->size) return true;

  /* Growing by half at least keeps a series of appends linear. */
  const size_t growth = extra > self->size / 2 ? extra : self->size / 2 + 1;
  uint8_t *data = NULL;
  if (growth <= PTRDIFF_MAX - self->size) {
    data = realloc(owned ? self->data : NULL, self->size + growth);
  }
  if (!data) return fail(error, "out of memory for %zu more bytes", extra);
  if (!owned && self->size) memcpy(data, self->data, self->size);
  self->data = data;
  self->capacity = self->size + growth;
  return true;
}

bool bytes_extend(bytes *self, size_t extra, zarrplan_error *error) {
  if (!bytes_reserve(self, extra, error)) return false;
  self->size += extra;
  return true;
}

bool bytes_append(bytes *self, const void *data, size_t size, zarrplan_error *error) {
  if (!bytes_extend(self, size, error)) return false;
  if (size) memcpy(self->data + self->size - size, data, size);
  return true;
}

void bytes_free(bytes *self) {
  if (self->capacity) free(self->data);
  *self = (bytes){0};
}
