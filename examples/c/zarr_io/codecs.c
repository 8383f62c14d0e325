/* The codecs from bytes to bytes. Transposes, byte order and shards are the library's. */
#include "zarr_io.h"

#include <blosc.h>
#include <bzlib.h>
#include <cjson/cJSON.h>
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

typedef struct settings {
  cJSON *json; /* the codec's configuration */
  size_t item_size;
} settings;

/* A coder fills the start of `out`, and returns how many bytes it made, or one of these. */
enum { FAILED = -1, NO_ROOM = -2, WRONG_SUM = -3 };
typedef int64_t coder(settings with, bytes in, bytes out);
#pragma GCC diagnostic ignored "-Wunused-parameter" /* few decoders need their settings */

static const char *text(settings with, const char *name, const char *otherwise) {
  const cJSON *value = cJSON_GetObjectItem(with.json, name);
  return cJSON_IsString(value) ? value->valuestring : otherwise;
}

static int number(settings with, const char *name, int otherwise) {
  const cJSON *value = cJSON_GetObjectItem(with.json, name);
  return cJSON_IsNumber(value) ? value->valueint : otherwise;
}

static uint32_t load_le32(const uint8_t *at) {
  return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

static void store_le32(uint8_t *at, uint32_t value) {
  for (int i = 0; i < 4; i++) at[i] = (uint8_t)(value >> 8 * i);
}

static uint32_t crc32c(const uint8_t *data, size_t size) {
  static uint32_t table[256];
  for (uint32_t byte = 0; !table[255]; byte++) {
    table[byte] = byte;
    for (int i = 0; i < 8; i++) table[byte] = table[byte] >> 1 ^ (table[byte] & 1) * 0x82F63B78;
  }
  uint32_t crc = UINT32_MAX;
  for (size_t i = 0; i < size; i++) crc = crc >> 8 ^ table[(crc ^ data[i]) & 0xFF];
  return ~crc;
}

static int64_t to_crc32c(settings with, bytes in, bytes out) {
  const bool leads = strcmp(text(with, "location", "end"), "start") == 0;
  memcpy(out.data + 4 * leads, in.data, in.size);
  store_le32(out.data + (leads ? 0 : in.size), crc32c(in.data, in.size));
  return (int64_t)in.size + 4;
}

static int64_t from_crc32c(settings with, bytes in, bytes out) {
  const bool leads = strcmp(text(with, "location", "end"), "start") == 0;
  if (in.size < 4) return FAILED;
  const int64_t size = (int64_t)in.size - 4;
  if (size > (int64_t)out.size) return NO_ROOM;
  memcpy(out.data, in.data + 4 * leads, size);
  return crc32c(out.data, size) == load_le32(in.data + (leads ? 0 : size)) ? size : WRONG_SUM;
}

static int64_t to_zstd(settings with, bytes in, bytes out) {
  static ZSTD_CCtx *context; /* kept, since making one costs more than a small chunk */
  if (!context && !(context = ZSTD_createCCtx())) return FAILED;
  const bool checksum = cJSON_IsTrue(cJSON_GetObjectItem(with.json, "checksum"));
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, number(with, "level", 0));
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, checksum);
  const size_t size = ZSTD_compress2(context, out.data, out.size, in.data, in.size);
  return ZSTD_isError(size) ? FAILED : (int64_t)size;
}

static int64_t from_zstd(settings with, bytes in, bytes out) {
  static ZSTD_DCtx *context;
  if (!context && !(context = ZSTD_createDCtx())) return FAILED;
  const size_t size = ZSTD_decompressDCtx(context, out.data, out.size, in.data, in.size);
  if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) return NO_ROOM;
  return ZSTD_isError(size) ? FAILED : (int64_t)size;
}

/* v3 names the shuffle. v2 numbers it, and -1 there means the one that suits the item size. */
static int64_t to_blosc(settings with, bytes in, bytes out) {
  const size_t item_size = number(with, "typesize", (int)with.item_size);
  const char *named = text(with, "shuffle", "");
  int shuffle = number(with, "shuffle", strcmp(named, "noshuffle") != 0);
  if (shuffle < 0) shuffle = item_size == 1 ? BLOSC_BITSHUFFLE : BLOSC_SHUFFLE;
  if (strcmp(named, "bitshuffle") == 0) shuffle = BLOSC_BITSHUFFLE;
  const int size = blosc_compress_ctx(number(with, "clevel", 5), shuffle, item_size ? item_size : 1,
                                      in.size, in.data, out.data, out.size,
                                      text(with, "cname", "lz4"), number(with, "blocksize", 0), 1);
  return size > 0 ? size : FAILED;
}

static int64_t from_blosc(settings with, bytes in, bytes out) {
  size_t size, used = 0, block;
  if (in.size >= BLOSC_MIN_HEADER_LENGTH) blosc_cbuffer_sizes(in.data, &size, &used, &block);
  if (used > in.size || blosc_cbuffer_validate(in.data, used, &size) != 0) return FAILED;
  if (size > out.size) return NO_ROOM;
  return blosc_decompress_ctx(in.data, out.data, size, 1) == (int)size ? (int64_t)size : FAILED;
}

static int64_t to_deflate(settings with, int window, bytes in, bytes out) {
  z_stream z = {in.data, in.size, .next_out = out.data, .avail_out = out.size};
  if (deflateInit2(&z, number(with, "level", 1), Z_DEFLATED, window, 8, 0) != Z_OK) return FAILED;
  const int status = deflate(&z, Z_FINISH);
  deflateEnd(&z);
  return status == Z_STREAM_END ? z.next_out - out.data : FAILED;
}

static int64_t to_zlib(settings with, bytes in, bytes out) { return to_deflate(with, 15, in, out); }
static int64_t to_gzip(settings with, bytes in, bytes out) { return to_deflate(with, 31, in, out); }

/* Takes either header. Streams may follow one another, here and in bz2. */
static int64_t from_deflate(settings with, bytes in, bytes out) {
  z_stream z = {in.data, in.size, .next_out = out.data, .avail_out = out.size};
  int status = inflateInit2(&z, 15 + 32);
  while (status == Z_OK) {
    status = inflate(&z, Z_FINISH);
    if (status == Z_STREAM_END && z.avail_in && *z.next_in) status = inflateReset(&z);
  }
  inflateEnd(&z);
  return status == Z_STREAM_END ? z.next_out - out.data : z.avail_out ? FAILED : NO_ROOM;
}

static int64_t to_bz2(settings with, bytes in, bytes out) {
  unsigned size = out.size;
  const int status = BZ2_bzBuffToBuffCompress((char *)out.data, &size, (char *)in.data, in.size,
                                              number(with, "level", 1), 0, 0);
  return status == BZ_OK ? (int64_t)size : FAILED;
}

static int64_t from_bz2(settings with, bytes in, bytes out) {
  bz_stream z = {(char *)in.data, in.size, .next_out = (char *)out.data, .avail_out = out.size};
  do {
    const int status = BZ2_bzDecompressInit(&z, 0, 0) == BZ_OK ? BZ2_bzDecompress(&z) : FAILED;
    BZ2_bzDecompressEnd(&z);
    if (status != BZ_STREAM_END) return z.avail_out ? FAILED : NO_ROOM;
  } while (z.avail_in && *z.next_in);
  return (int64_t)(out.size - z.avail_out);
}

/* As numcodecs has it: the decoded size, and then one block. */
static int64_t to_lz4(settings with, bytes in, bytes out) {
  store_le32(out.data, in.size);
  const int size = LZ4_compress_fast((char *)in.data, (char *)out.data + 4, in.size, out.size - 4,
                                     number(with, "acceleration", 1));
  return size > 0 ? (int64_t)size + 4 : FAILED;
}

static int64_t from_lz4(settings with, bytes in, bytes out) {
  const int64_t size = in.size < 4 ? INT64_MAX : load_le32(in.data);
  if (size > (int64_t)out.size) return size / 255 > (int64_t)in.size ? FAILED : NO_ROOM;
  const int made = LZ4_decompress_safe((char *)in.data + 4, (char *)out.data, in.size - 4, size);
  return made == size ? size : FAILED;
}

typedef struct codec {
  const char *name;
  coder *encode, *decode;
  size_t limit; /* the most bytes that its library takes or gives at once */
} codec;

static const codec CODECS[] = {
    {"blosc", to_blosc, from_blosc, INT32_MAX},  {"bz2", to_bz2, from_bz2, UINT32_MAX},
    {"gzip", to_gzip, from_deflate, UINT32_MAX}, {"zlib", to_zlib, from_deflate, UINT32_MAX},
    {"lz4", to_lz4, from_lz4, INT32_MAX},        {"zstd", to_zstd, from_zstd, SIZE_MAX},
    {"crc32c", to_crc32c, from_crc32c, SIZE_MAX},
};

static const codec *find(const job *self, size_t level, size_t i, zarrplan_extension *named) {
  if (!OK(zarrplan_layout_codec(self->layout, level, i, named, &failure))) return NULL;
  const char *name = named->name + (strncmp(named->name, "numcodecs.", 10) == 0 ? 10 : 0);
  for (size_t known = 0; known < sizeof CODECS / sizeof *CODECS; known++) {
    if (strcmp(name, CODECS[known].name) == 0) return &CODECS[known];
  }
  fail("unsupported codec \"%s\"", named->name);
  return NULL;
}

bool check_codecs(const job *self) {
  zarrplan_extension named;
  for (size_t level = 0; level <= zarrplan_layout_shard_levels(self->layout); level++) {
    for (size_t i = 0; i < zarrplan_layout_codec_count(self->layout, level); i++) {
      if (!find(self, level, i, &named)) return false;
    }
  }
  return true;
}

/* Runs one codec, and frees what `out` held. Not all formats state their decoded size, so where
 * `size` (the chunk's, or -1) does not bound it, the room grows until the result fits. */
static bool run(const job *self, size_t level, size_t i, bool encoding, bytes in, int64_t size,
                bytes *out) {
  zarrplan_extension named;
  const codec *found = find(self, level, i, &named);
  if (!found) return false;
  const settings with = {cJSON_Parse(named.configuration), self->options.item_size};
  uint64_t room = size < 0 ? 4 * (uint64_t)in.size + 4096 : (uint64_t)size + size / 8 + 4096;
  bytes result = {0};
  int64_t made = NO_ROOM;
  bool ok = in.size <= found->limit || fail("%zu bytes are too many for %s", in.size, named.name);
  for (; ok && made == NO_ROOM; room *= 4) {
    ok = bytes_resize(&result, room < found->limit ? room : found->limit);
    if (ok) made = (encoding ? found->encode : found->decode)(with, in, result);
    if (size >= 0 || room >= found->limit) break;
  }
  cJSON_Delete(with.json);
  free(out->data);
  *out = result;
  if (!ok || made >= 0) return ok && bytes_resize(out, made);
  if (encoding) return fail("%s cannot encode with %s", named.name, named.configuration);
  if (made == NO_ROOM) return fail("%s: the data decodes to far more than its size", named.name);
  return fail("%s: %sthe data is damaged or truncated", named.name,
              made == WRONG_SUM ? "the checksum does not match: " : "");
}

bool decode(const job *self, size_t level, bytes in, int64_t size, bytes *out) {
  size_t i = zarrplan_layout_codec_count(self->layout, level);
  bool ok = i > 0 || (bytes_resize(out, in.size) && memcpy(out->data, in.data, in.size));
  for (; ok && i > 0; in = *out) ok = run(self, level, --i, false, in, size, out);
  if (!ok || size < 0 || out->size == (uint64_t)size) return ok;
  return fail("the chunk is %s: its size is %zu bytes, not %jd",
              out->size < (uint64_t)size ? "truncated" : "too long", out->size, (intmax_t)size);
}

bool encode(const job *self, size_t level, bytes *data) {
  for (size_t i = 0; i < zarrplan_layout_codec_count(self->layout, level); i++) {
    if (!run(self, level, i, true, *data, (int64_t)data->size, data)) return false;
  }
  return true;
}
