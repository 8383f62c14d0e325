/* What the metadata says beyond addressing: the data type, the fill value and the codecs. */
#ifndef ZARR_IO_METADATA_H
#define ZARR_IO_METADATA_H

#include "codecs.h"
#include "dtype.h"

typedef struct metadata {
  dtype type;
  uint8_t fill[DTYPE_MAX_SIZE]; /* in the stored byte order */
  size_t shard_levels;
  codec_chain *chains; /* one for the shards of each level, then one for the chunks */
} metadata;

/* `layout` is the library's reading of the same text. Free the result even after a failure. */
bool metadata_parse(const bytes *text, const zarrplan_layout *layout, metadata *out,
                    zarrplan_error *error);
void metadata_free(metadata *self);

#endif
