#include "codecs.h"

#include <stdlib.h>
#include <string.h>

enum { CRC_SIZE = 4, FRAMING_ALLOWANCE = 1 << 16 };

/* The Castagnoli checksum, little-endian as the codec stores it. */
static void crc32c(const bytes *data, uint8_t out[CRC_SIZE]) {
  static _Thread_local uint32_t table[256];
  if (!table[1]) {
    for (uint32_t byte = 0; byte < 256; byte++) {
      uint32_t entry = byte;
      for (int bit = 0; bit < 8; bit++) entry = (entry >> 1) ^ (entry & 1 ? 0x82F63B78 : 0);
      table[byte] = entry;
    }
  }
  uint32_t crc = UINT32_MAX;
  for (size_t i = 0; i < data->size; i++) crc = (crc >> 8) ^ table[(crc ^ data->data[i]) & 0xFF];
  for (int i = 0; i < CRC_SIZE; i++) out[i] = (uint8_t)(~crc >> 8 * i);
}

static bool crc32c_encode(bytes *data, zarrplan_error *error) {
  uint8_t checksum[CRC_SIZE];
  crc32c(data, checksum);
  return bytes_append(data, checksum, CRC_SIZE, error);
}

static bool crc32c_decode(bytes *data, zarrplan_error *error) {
  if (data->size < CRC_SIZE) return fail(error, "truncated: too short for a crc32c checksum");
  data->size -= CRC_SIZE;
  uint8_t checksum[CRC_SIZE];
  crc32c(data, checksum);
  return memcmp(checksum, data->data + data->size, CRC_SIZE) == 0 ||
         fail(error, "the crc32c checksum does not match: the data is damaged or truncated");
}

static bool zstd_ok(size_t result, zarrplan_error *error) {
  return !ZSTD_isError(result) || fail(error, "zstd: %s", ZSTD_getErrorName(result));
}

static bool zstd_encode(const codec *zstd, bytes *data, zarrplan_error *error) {
  bytes out = {0};
  if (!bytes_reserve(&out, ZSTD_compressBound(data->size), error)) return false;
  out.size = ZSTD_compress2(zstd->compressor, out.data, out.capacity, data->data, data->size);
  bytes_free(data);
  *data = out;
  return zstd_ok(out.size, error);
}

/* Decodes as a stream, since frames need not state their size and may follow one another. */
static bool zstd_decode(const codec *zstd, bytes *data, size_t size, zarrplan_error *error) {
  ZSTD_DCtx_reset(zstd->decompressor, ZSTD_reset_session_only);
  ZSTD_inBuffer input = {data->data, data->size, 0};
  bytes out = {0};
  bool ok = bytes_reserve(&out, size == ANY_SIZE ? data->size : size + CRC_SIZE, error);
  for (size_t unfinished = 1; ok && (unfinished || input.pos < input.size);) {
    ZSTD_outBuffer output = {out.data, out.capacity, out.size};
    unfinished = ZSTD_decompressStream(zstd->decompressor, &output, &input);
    out.size = output.pos;
    if (!zstd_ok(unfinished, error)) {
      ok = false;
    } else if (unfinished && input.pos == input.size && output.pos < output.size) {
      ok = fail(error, "zstd: the frame is truncated");
    } else if (out.size > FRAMING_ALLOWANCE && out.size / 2 > size) {
      /* The codecs still to be undone cannot account for so much: stop before memory runs out. */
      ok = fail(error, "zstd: the chunk decodes to far more than its size of %zu bytes", size);
    } else {
      ok = bytes_reserve(&out, 1, error);
    }
  }
  bytes_free(data);
  *data = out;
  return ok;
}

bool chain_decode(const codec_chain *chain, bytes *data, size_t size, zarrplan_error *error) {
  bool ok = true;
  for (size_t i = chain->count; ok && i-- > 0;) {
    const codec *step = &chain->codecs[i];
    ok = step->kind == CODEC_ZSTD ? zstd_decode(step, data, size, error)
                                  : crc32c_decode(data, error);
  }
  if (!ok || size == ANY_SIZE || data->size == size) return ok;
  return fail(error, "the chunk is %s: its size is %zu bytes, not %zu",
              data->size < size ? "truncated" : "too long", data->size, size);
}

bool chain_encode(const codec_chain *chain, bytes *data, zarrplan_error *error) {
  bool ok = true;
  for (size_t i = 0; ok && i < chain->count; i++) {
    const codec *step = &chain->codecs[i];
    ok = step->kind == CODEC_ZSTD ? zstd_encode(step, data, error) : crc32c_encode(data, error);
  }
  return ok;
}

static bool chain_add(codec_chain *chain, codec step, zarrplan_error *error) {
  codec *codecs = realloc(chain->codecs, (chain->count + 1) * sizeof *codecs);
  if (!codecs) return fail(error, "out of memory for a codec");
  chain->codecs = codecs;
  chain->codecs[chain->count++] = step;
  return true;
}

bool chain_add_crc32c(codec_chain *chain, zarrplan_error *error) {
  return chain_add(chain, (codec){.kind = CODEC_CRC32C}, error);
}

bool chain_add_zstd(codec_chain *chain, int level, bool checksum, zarrplan_error *error) {
  if (!chain_add(chain, (codec){.kind = CODEC_ZSTD}, error)) return false;
  codec *zstd = &chain->codecs[chain->count - 1];
  zstd->compressor = ZSTD_createCCtx();
  zstd->decompressor = ZSTD_createDCtx();
  if (!zstd->compressor || !zstd->decompressor) return fail(error, "out of memory for zstd");
  return zstd_ok(ZSTD_CCtx_setParameter(zstd->compressor, ZSTD_c_compressionLevel, level), error) &&
         zstd_ok(ZSTD_CCtx_setParameter(zstd->compressor, ZSTD_c_checksumFlag, checksum), error);
}

void chain_free(codec_chain *chain) {
  for (size_t i = 0; i < chain->count; i++) {
    ZSTD_freeCCtx(chain->codecs[i].compressor);
    ZSTD_freeDCtx(chain->codecs[i].decompressor);
  }
  free(chain->codecs);
}
