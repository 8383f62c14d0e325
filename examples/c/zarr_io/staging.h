/* Replaces many files together: each is written beside its target, and all are renamed at the end.
 * A reader sees each file whole, old or new. Nothing is locked or synced, so two writers must not
 * share an object, and a crash may leave some files new and the others old. */
#ifndef ZARR_IO_STAGING_H
#define ZARR_IO_STAGING_H

#include "file.h"

typedef struct staging {
  struct created *newest; /* the temporary files and directories made so far */
  unsigned file_mode;
} staging;

/* From here on, SIGINT and SIGTERM make the next staging_put fail, so that it is cleaned up. */
staging staging_begin(void);

bool staging_put(staging *self, const path *target, const bytes *data, zarrplan_error *error);
bool staging_commit(staging *self, zarrplan_error *error);

/* Removes whatever was not committed, new directories included. */
void staging_end(staging *self);

#endif
