/* The codecs from bytes to bytes: zstd and crc32c. Transposes and shards are addressing, which
 * the library does. */
#ifndef ZARR_IO_CODECS_H
#define ZARR_IO_CODECS_H

#include <zstd.h>

#include "bytes.h"

typedef struct codec {
  enum { CODEC_ZSTD, CODEC_CRC32C } kind;
  ZSTD_CCtx *compressor;
  ZSTD_DCtx *decompressor;
} codec;

/* In the order of encoding. A chain is for one thread at a time. */
typedef struct codec_chain {
  size_t count;
  codec *codecs;
} codec_chain;

bool chain_add_zstd(codec_chain *chain, int level, bool checksum, zarrplan_error *error);
bool chain_add_crc32c(codec_chain *chain, zarrplan_error *error);
void chain_free(codec_chain *chain);

#define ANY_SIZE SIZE_MAX

/* Each replaces `data`. Decoding fails unless it gives `size` bytes, which may be ANY_SIZE. */
bool chain_decode(const codec_chain *chain, bytes *data, size_t size, zarrplan_error *error);
bool chain_encode(const codec_chain *chain, bytes *data, zarrplan_error *error);

#endif
