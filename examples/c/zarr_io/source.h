/* Where encoded bytes come from: a range of a file, or of memory. A store on HTTP or S3 would
 * replace this file's pread with a range request. */
#ifndef ZARR_IO_SOURCE_H
#define ZARR_IO_SOURCE_H

#include "bytes.h"

typedef struct source {
  bool present; /* false for an object or inner chunk that is not stored */
  int file;     /* used when `memory` is NULL */
  uint8_t *memory;
  int64_t offset;
  int64_t size;
} source;

/* A file that does not exist is an absent source. Close only what this function opened. */
bool source_open(const char *path, source *out, zarrplan_error *error);
void source_close(source *self);

source source_borrow(const bytes *data);

/* A range inside `whole`; an offset of -1, as in a decoded shard index, gives an absent source. */
source source_slice(source whole, int64_t offset, int64_t size);

/* All of the source's bytes: read from a file, or borrowed from memory. */
bool source_fetch(source from, bytes *out, zarrplan_error *error);

/* Brings slices of one source into memory with few reads, and points `parts` at their copies,
 * which last as long as `storage`. */
bool source_prefetch(size_t count, source *parts, bytes *storage, zarrplan_error *error);

#endif
