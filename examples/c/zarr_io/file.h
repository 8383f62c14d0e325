/* Paths, and files that are read or written whole. These may be pipes. */
#ifndef ZARR_IO_FILE_H
#define ZARR_IO_FILE_H

#include <stdio.h>

#include "bytes.h"

typedef struct path {
  char text[4096];
} path;

bool path_join(const char *directory, const char *name, path *out, zarrplan_error *error);

/* Reads to the end of the file, or until `out` holds more than `limit` bytes. */
bool file_read(const char *name, size_t limit, bytes *out, zarrplan_error *error);

/* Writes `data` and closes the stream. NULL, from an open that failed, is reported from errno. */
bool file_write(FILE *stream, const bytes *data, zarrplan_error *error);

#endif
