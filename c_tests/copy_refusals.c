// A copy that cannot be done whole is refused before any byte moves.

#include "check.h"

// A request of 4 x 3 items of 2 bytes, from chunks of 10 x 8.
enum { REQUEST = 24, CHUNK = 160, ROWS = 2 };

static unsigned char chunk[CHUNK], request[REQUEST], before[CHUNK];

static void reset(void) {
  for (size_t i = 0; i < CHUNK; i++) chunk[i] = before[i] = (unsigned char)i;
  memset(request, UNTOUCHED, REQUEST);
}

#define REFUSED(status, operation, ...)                                 \
  do {                                                                  \
    reset();                                                            \
    FAILS(status, zarrplan_copier_##operation(copier, __VA_ARGS__, &error)); \
    CHECK(!memcmp(chunk, before, CHUNK) && is_untouched(request, REQUEST));  \
  } while (0)

// The missing byte is refused even for a row whose cells lie elsewhere.
static void short_buffers(const zarrplan_copier *copier, int64_t row) {
  REFUSED(INVALID_ARGUMENT, gather, row, chunk, CHUNK - 1, request, REQUEST);
  REFUSED(INVALID_ARGUMENT, gather, row, chunk, CHUNK, request, REQUEST - 1);
  REFUSED(INVALID_ARGUMENT, scatter, row, chunk, CHUNK - 1, request, REQUEST);
  REFUSED(INVALID_ARGUMENT, scatter, row, chunk, CHUNK, request, REQUEST - 1);
  REFUSED(INVALID_ARGUMENT, fill, row, "ab", request, REQUEST - 1);
  REFUSED(INVALID_ARGUMENT, pad, row, "ab", chunk, CHUNK - 1);
  OK(zarrplan_copier_gather(copier, row, chunk, CHUNK, request, REQUEST, &error));
  CHECK(!is_untouched(request, REQUEST));
}

static void missing_row(const zarrplan_copier *copier, int64_t row) {
  REFUSED(OUT_OF_BOUNDS, gather, row, chunk, CHUNK, request, REQUEST);
  REFUSED(OUT_OF_BOUNDS, scatter, row, chunk, CHUNK, request, REQUEST);
  REFUSED(OUT_OF_BOUNDS, fill, row, "ab", request, REQUEST);
  REFUSED(OUT_OF_BOUNDS, pad, row, "ab", chunk, CHUNK);
  CHECK(error.value == row && error.lower == 0 && error.upper == ROWS);
  size_t size;
  REFUSED(OUT_OF_BOUNDS, chunk_size, row, &size);
}

static void overlapping_buffers(const zarrplan_copier *copier) {
  REFUSED(INVALID_ARGUMENT, gather, 1, chunk, CHUNK, chunk + CHUNK - REQUEST, REQUEST);
  REFUSED(INVALID_ARGUMENT, scatter, 1, chunk, CHUNK, chunk, REQUEST);
  REFUSED(INVALID_ARGUMENT, fill, 1, request + REQUEST - 2, request, REQUEST);
  REFUSED(INVALID_ARGUMENT, pad, 1, chunk, chunk, CHUNK);

  unsigned char both[CHUNK + REQUEST] = {0};
  REFUSED(INVALID_ARGUMENT, gather, 1, both, CHUNK, both + CHUNK - 1, REQUEST);
  OK(zarrplan_copier_gather(copier, 1, both, CHUNK, both + CHUNK, REQUEST, &error));
  OK(zarrplan_copier_gather(copier, 1, both + REQUEST, CHUNK, both, REQUEST, &error));
}

// Cells that share bytes can be read from, but not written to.
static void overlapping_strides(const zarrplan_partition *partition, const int64_t *strides) {
  zarrplan_copier *copier;
  OK(zarrplan_copier_create(partition, 2, 2, NULL, 2, strides, 0, &copier, &error));
  REFUSED(INVALID_ARGUMENT, gather, 0, chunk, CHUNK, request, REQUEST);
  REFUSED(INVALID_ARGUMENT, fill, 0, "ab", request, REQUEST);
  OK(zarrplan_copier_scatter(copier, 0, chunk, CHUNK, request, REQUEST, &error));
  CHECK(memcmp(chunk, before, CHUNK) != 0);
  zarrplan_copier_free(copier);
}

static void impossible_layouts(const zarrplan_partition *p) {
  zarrplan_copier *out;
  const int64_t strides[][2] = {{INT64_MAX, 2}, {INT64_MIN, 2}, {POWER(61), -POWER(60)}};
  for (size_t i = 0; i < COUNT(strides); i++) {
    FAILS(OVERFLOW, zarrplan_copier_create(p, 2, 2, NULL, 2, strides[i], 0, &out, &error));
  }
  FAILS(OVERFLOW, zarrplan_copier_create(p, SIZE_MAX, 2, NULL, 2, NULL, 0, &out, &error));
  FAILS(INVALID_ARGUMENT, zarrplan_copier_create(p, 0, 2, NULL, 2, NULL, 0, &out, &error));
  FAILS(INVALID_ARGUMENT, zarrplan_copier_create(p, 2, 2, I64(1, 1), 2, NULL, 0, &out, &error));
  FAILS(SHAPE_MISMATCH, zarrplan_copier_create(p, 2, 2, NULL, 1, I64(2), 0, &out, &error));
}

int main(void) {
  const char *texts[] = {"18:22, 1:4", "[21, 3, 4, 24], 7:1:-2",
                         "[[21], [3], [4], [9]], [1, 0, 7]"};
  for (size_t t = 0; t < COUNT(texts); t++) {
    CONTEXT("%s", texts[t]);
    zarrplan_partition *partition = partitioned(2, I64(25, 20), I64(10, 8), texts[t]);
    zarrplan_copier *copier = copier_of(partition, 2);
    for (int64_t row = 0; row < ROWS; row++) short_buffers(copier, row);
    missing_row(copier, -1);
    missing_row(copier, ROWS);
    missing_row(copier, INT64_MAX);
    overlapping_buffers(copier);
    overlapping_strides(partition, I64(0, 2));
    overlapping_strides(partition, I64(5, 2));
    overlapping_strides(partition, I64(-6, 1));
    impossible_layouts(partition);
    zarrplan_copier_free(copier);
    zarrplan_partition_free(partition);
  }
}
