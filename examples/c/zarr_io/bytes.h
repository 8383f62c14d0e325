/* A byte string that either owns its memory or borrows it. Zero-initialise one before use. */
#ifndef ZARR_IO_BYTES_H
#define ZARR_IO_BYTES_H

#include <stdint.h>

#include "error.h"

typedef struct bytes {
  uint8_t *data;
  size_t size;
  size_t capacity; /* 0 while the data is borrowed */
} bytes;

/* Makes room for `extra` more bytes. Borrowed data is copied, so it may be changed afterwards. */
bool bytes_reserve(bytes *self, size_t extra, zarrplan_error *error);

/* Adds `extra` uninitialised bytes. */
bool bytes_extend(bytes *self, size_t extra, zarrplan_error *error);

bool bytes_append(bytes *self, const void *data, size_t size, zarrplan_error *error);

void bytes_free(bytes *self);

#endif
