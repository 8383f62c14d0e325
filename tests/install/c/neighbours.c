/* A host with codecs and a Rust library of its own, beside the static zarrplan. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <lz4.h>
#include <zarrplan.h>
#include <zstd.h>

static zarrplan_error error;

#define EXPECT(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s is false. %s\n", #condition, error.message), exit(1)))

bool rival_unwinds(void);

/* These stand for the host's libdeflate, which zarrplan must not call. */
void libdeflate_alloc_compressor(void) { abort(); }
void libdeflate_alloc_decompressor(void) { abort(); }

static void round_trip(const char *compressor) {
  static unsigned char written[4096], read[4096];
  char json[256];
  zarrplan_store *store;
  zarrplan_array *array;

  snprintf(json, sizeof json,
           "{\"zarr_format\": 2, \"shape\": [4096], \"chunks\": [4096], \"dtype\": \"|u1\", \"order\": \"C\","
           " \"fill_value\": 0, \"filters\": null, \"compressor\": {\"id\": \"%s\"}}",
           compressor);
  for (size_t at = 0; at < sizeof written; at++) written[at] = (unsigned char)(at % 7);
  memset(read, 0, sizeof read);
  EXPECT(zarrplan_store_memory(&store, &error) == ZARRPLAN_OK);
  EXPECT(zarrplan_array_create_from_json(store, "", json, &array, &error) == ZARRPLAN_OK);
  EXPECT(zarrplan_array_write(array, NULL, written, sizeof written, &error) == ZARRPLAN_OK);
  EXPECT(zarrplan_array_read(array, NULL, read, sizeof read, &error) == ZARRPLAN_OK);
  EXPECT(memcmp(written, read, sizeof read) == 0);
  zarrplan_array_free(array);
  zarrplan_store_free(store);
}

int main(void) {
  char packed[128];

  EXPECT(ZSTD_versionNumber() == ZSTD_VERSION_NUMBER);
  EXPECT(LZ4_versionNumber() == LZ4_VERSION_NUMBER);
  EXPECT(!ZSTD_isError(ZSTD_compress(packed, sizeof packed, "host", 4, 1)));
  EXPECT(LZ4_compress_default("host", packed, 4, sizeof packed) > 0);
  EXPECT(rival_unwinds());
  round_trip("zstd");
  round_trip("lz4");
  round_trip("gzip");
  return EXIT_SUCCESS;
}
