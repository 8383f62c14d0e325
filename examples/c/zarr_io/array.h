/* A Zarr array in a directory, and the library's handles for a selection of it. */
#ifndef ZARR_IO_ARRAY_H
#define ZARR_IO_ARRAY_H

#include "file.h"
#include "metadata.h"

typedef struct zarr_array {
  const char *directory;
  zarrplan_layout *layout;
  zarrplan_grid *grid;
  size_t rank;
  int64_t chunk_order[ZARRPLAN_MAX_RANK];
  metadata meta;
} zarr_array;

/* Close the array even after a failure. */
bool array_open(const char *directory, zarr_array *out, zarrplan_error *error);
void array_close(zarr_array *array);

/* The part of a selection that falls to each stored object (level 0), or to each inner chunk of
 * one shard (level 1, and deeper where shards nest). Zero-initialise it, and always free it. */
typedef struct chunk_set {
  size_t level;
  int64_t rows;
  zarrplan_partition *partition;
  zarrplan_copier *copier;
} chunk_set;

/* `mode` is ZARRPLAN_SELECT_NUMPY or ZARRPLAN_SELECT_OUTER. */
bool array_select(const zarr_array *array, const char *selection, uint32_t mode, chunk_set *out,
                  zarrplan_error *error);

/* Completes a set whose level and partition are given. */
bool chunk_set_bind(chunk_set *set, const zarr_array *array, zarrplan_error *error);
void chunk_set_free(chunk_set *set);

/* The file of a row of level 0. */
bool array_object_path(const zarr_array *array, const chunk_set *objects, int64_t row, path *out,
                       zarrplan_error *error);

#endif
