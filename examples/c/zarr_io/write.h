/* Writing: build each touched object anew, from the request and from what the request leaves. */
#ifndef ZARR_IO_WRITE_H
#define ZARR_IO_WRITE_H

#include "array.h"

/* `request` is in the stored byte order. No object is replaced until all of them are ready. */
bool write_selection(const zarr_array *array, const chunk_set *objects, const bytes *request,
                     zarrplan_error *error);

#endif
