// What the C tests share. Each is a program that stops at its first failed check.

#ifndef CHECK_H
#define CHECK_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zarrplan.h>

// The exit code of a test that cannot run on this system.
#define SKIPPED 77

// The byte that fills memory which the library should not touch.
#define UNTOUCHED 0xA5

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define I64(...) ((const int64_t[]){__VA_ARGS__})
#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define TEXT(string) (string), strlen(string)
#define POWER(exponent) (INT64_C(1) << (exponent))
#define EXTREMES \
  I64(INT64_MIN, INT64_MIN + 1, -POWER(62), -1, 0, 1, POWER(62), INT64_MAX - 1, INT64_MAX)

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) check_status(ZARRPLAN_OK, (call), #call, __FILE__, __LINE__)
#define FAILS(status, call) check_status(ZARRPLAN_ERROR_##status, (call), #call, __FILE__, __LINE__)
#define VALUES(found, ...) \
  check_values((found), I64(__VA_ARGS__), COUNT(I64(__VA_ARGS__)), __FILE__, __LINE__)

// Every call under OK or FAILS reports here.
static _Thread_local zarrplan_error error;

// The case that a loop is on, printed with a failure.
static char context[256];
#define CONTEXT(...) snprintf(context, sizeof context, __VA_ARGS__)

static inline void check(bool holds, const char *what, const char *file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\n  case: %s\n  last error: %s\n", file, line, what, context,
          error.message);
  _Exit(1);
}

static inline void check_status(zarrplan_status wanted, zarrplan_status found, const char *call,
                                const char *file, int line) {
  if (found != wanted) {
    fprintf(stderr, "%s, not %s\n", zarrplan_status_name(found), zarrplan_status_name(wanted));
  }
  check(found == wanted, call, file, line);
  check(!found || (error.status == found && error.message[0]), "the error is filled", file, line);
}

static inline void check_values(const int64_t *found, const int64_t *wanted, size_t count,
                                const char *file, int line) {
  for (size_t i = 0; i < count; i++) {
    if (found[i] == wanted[i]) continue;
    fprintf(stderr, "value %zu is %" PRId64 ", not %" PRId64 "\n", i, found[i], wanted[i]);
    check(false, "the values agree", file, line);
  }
}

// Chooses an amount of work: under valgrind, with the debug library, or with the shipped one.
static inline int64_t by_effort(int64_t brief, int64_t usual, int64_t thorough) {
  const char *effort = getenv("EFFORT");
  if (!effort || !strcmp(effort, "usual")) return usual;
  return strcmp(effort, "brief") ? thorough : brief;
}

// A heap block of exactly this size, so that valgrind sees any access past it.
static inline void *untouched_block(size_t size) {
  void *block = malloc(size);
  CHECK(block != NULL);
  return memset(block, UNTOUCHED, size);
}

static inline bool is_untouched(const void *block, size_t size) {
  const unsigned char *bytes = block;
  return !size || (bytes[0] == UNTOUCHED && !memcmp(bytes, bytes + 1, size - 1));
}

// The same pseudo-random number for the same n, below 2^62.
static inline int64_t scrambled(uint64_t n) {
  n = (n + 1) * UINT64_C(0x9E3779B97F4A7C15);
  return (int64_t)((n ^ n >> 29) * UINT64_C(0xD1342543DE82EF95) >> 2);
}

static inline zarrplan_grid *regular(size_t rank, const int64_t *shape, const int64_t *chunks) {
  zarrplan_grid *grid;
  OK(zarrplan_grid_create(rank, shape, chunks, &grid, &error));
  return grid;
}

static inline zarrplan_transform *identity(size_t rank, const int64_t *shape) {
  zarrplan_transform *transform;
  OK(zarrplan_transform_create(rank, NULL, shape, &transform, &error));
  return transform;
}

// a[text], for an array of this shape.
static inline zarrplan_transform *selected(size_t rank, const int64_t *shape, const char *text) {
  zarrplan_transform *whole = identity(rank, shape), *part;
  OK(zarrplan_transform_select_text(whole, TEXT(text), ZARRPLAN_SELECT_NUMPY, &part, &error));
  zarrplan_transform_free(whole);
  return part;
}

static inline zarrplan_plan *planned(const zarrplan_transform *view, const zarrplan_grid *grid) {
  zarrplan_plan *plan;
  OK(zarrplan_plan_create(view, grid, &plan, &error));
  return plan;
}

static inline zarrplan_partition *resolved(const zarrplan_transform *view,
                                           const zarrplan_grid *grid) {
  zarrplan_plan *plan = planned(view, grid);
  zarrplan_partition *partition;
  OK(zarrplan_plan_partition(plan, &partition, &error));
  zarrplan_plan_free(plan);
  return partition;
}

// The partition of a[text] on a regular grid. Nothing that it was made from outlives the call.
static inline zarrplan_partition *partitioned(size_t rank, const int64_t *shape,
                                              const int64_t *chunks, const char *text) {
  zarrplan_grid *grid = regular(rank, shape, chunks);
  zarrplan_transform *view = selected(rank, shape, text);
  zarrplan_partition *partition = resolved(view, grid);
  zarrplan_transform_free(view);
  zarrplan_grid_free(grid);
  return partition;
}

static inline int64_t rows_of(const zarrplan_partition *partition) {
  int64_t rows;
  OK(zarrplan_partition_row_count(partition, &rows, &error));
  return rows;
}

// A copier between buffers in C order.
static inline zarrplan_copier *copier_of(const zarrplan_partition *partition, size_t item_size) {
  zarrplan_copier *copier;
  OK(zarrplan_copier_create(partition, item_size, zarrplan_partition_storage_rank(partition), NULL,
                            zarrplan_partition_request_rank(partition), NULL, 0, &copier, &error));
  return copier;
}

static inline zarrplan_selector array_selector(int32_t dtype, const void *data, size_t rank,
                                               const int64_t *shape) {
  return (zarrplan_selector){
      .kind = ZARRPLAN_SELECTOR_ARRAY, .dtype = dtype, .data = data, .rank = rank, .shape = shape};
}

// Metadata for an array in shards, whose index has a checksum. The arguments are JSON lists.
#define SHARDED(shape, shard, inner)                                                          \
  "{\"zarr_format\": 3, \"node_type\": \"array\", \"shape\": " shape ","                      \
  "\"chunk_grid\": {\"name\": \"regular\", \"configuration\": {\"chunk_shape\": " shard "}}," \
  "\"chunk_key_encoding\": \"default\", \"codecs\": [{\"name\": \"sharding_indexed\","        \
  "\"configuration\": {\"chunk_shape\": " inner ", \"codecs\": [\"bytes\"],"                  \
  "\"index_codecs\": [{\"name\": \"bytes\", \"configuration\": {\"endian\": \"little\"}},"    \
  "\"crc32c\"]}}]}"

static inline zarrplan_layout *layout_of(const char *json) {
  zarrplan_layout *layout;
  OK(zarrplan_layout_from_json(TEXT(json), &layout, &error));
  return layout;
}

#endif
