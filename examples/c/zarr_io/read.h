/* Reading: fetch and decode each chunk that a selection touches. */
#ifndef ZARR_IO_READ_H
#define ZARR_IO_READ_H

#include "array.h"

/* Takes one decoded chunk, in the stored byte order. `chunk` is NULL where nothing is stored. */
typedef struct chunk_consumer {
  bool (*take)(void *context, const zarrplan_copier *copier, int64_t row, const bytes *chunk,
               zarrplan_error *error);
  void *context;
} chunk_consumer;

/* Hands over the chunks of one stored object. Rows are independent, and may come in any order. */
bool read_object(const zarr_array *array, const chunk_set *objects, int64_t row,
                 chunk_consumer consumer, zarrplan_error *error);

/* Fills `request`, which has the copier's request size, in the stored byte order. */
bool read_selection(const zarr_array *array, const chunk_set *objects, bytes *request,
                    zarrplan_error *error);

#endif
