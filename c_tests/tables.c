// Every member and column of each kind of table, for a 25 x 20 array in chunks of 10 x 8.

#include "check.h"

static zarrplan_partition *partition;
static size_t table_number;

static void plan(const char *text, size_t tables, int64_t rows) {
  CONTEXT("%s", text);
  zarrplan_partition_free(partition);
  partition = partitioned(2, I64(25, 20), I64(10, 8), text);
  CHECK(zarrplan_partition_table_count(partition) == tables && rows_of(partition) == rows);
}

static zarrplan_table open_table(size_t number, int32_t kind, int64_t rows, size_t k, size_t m) {
  zarrplan_table table;
  OK(zarrplan_partition_table(partition, table_number = number, &table, &error));
  CHECK(table.kind == kind && table.rows == rows);
  CHECK(table.storage_rank == k && table.request_rank == m);
  return table;
}

static const void *borrow(int32_t name, int32_t dtype, size_t width, size_t values) {
  zarrplan_column column, again;
  OK(zarrplan_partition_column(partition, table_number, name, &column, &error));
  OK(zarrplan_partition_column(partition, table_number, name, &again, &error));
  CHECK(column.dtype == dtype && column.width == width && column.length * width == values);
  CHECK(again.data == column.data);
  return column.data;
}

#define COLUMN(name, width, ...)                                                                \
  VALUES(borrow(ZARRPLAN_COLUMN_##name, ZARRPLAN_DTYPE_INT64, width, COUNT(I64(__VA_ARGS__))), \
         __VA_ARGS__)
#define FULL(bytes)                                                                      \
  CHECK(!memcmp(borrow(ZARRPLAN_COLUMN_FULL, ZARRPLAN_DTYPE_BOOL, 1, sizeof bytes - 1), \
                bytes, sizeof bytes - 1))

static void lacks_columns(int32_t first, int32_t last) {
  zarrplan_column out;
  for (int32_t name = first; name <= last; name++) {
    FAILS(INVALID_ARGUMENT, zarrplan_partition_column(partition, table_number, name, &out, &error));
  }
}

static void strided_and_constant(void) {
  plan("3:24:4, 9", 2, 3);
  zarrplan_table table = open_table(0, ZARRPLAN_TABLE_STRIDED, 3, 1, 1);
  CHECK(*table.storage_axes == 0 && *table.offsets == 3 && *table.strides == 4);
  CHECK(*table.request_axes == 0 && *table.request_shape == 6);
  COLUMN(CHUNK, 1, 0, 1, 2);
  COLUMN(CHUNK_START, 1, 0, 10, 20);
  COLUMN(CHUNK_EXTENT, 1, 10, 10, 5);
  COLUMN(CODEC_EXTENT, 1, 10, 10, 10);
  COLUMN(LOCAL_START, 1, 3, 1, 3);
  COLUMN(EXTENT, 1, 2, 3, 1);
  COLUMN(ORIGIN, 1, 0, 2, 5);
  FULL("\0\0\0");
  lacks_columns(ZARRPLAN_COLUMN_POINTER, ZARRPLAN_COLUMN_BLOCK_COORDINATES);

  table = open_table(1, ZARRPLAN_TABLE_STRIDED, 1, 1, 0);
  CHECK(*table.storage_axes == 1 && *table.offsets == 9 && *table.strides == 0);
  CHECK(!table.request_axes && !table.request_shape);
  COLUMN(CHUNK, 1, 1);
  COLUMN(LOCAL_START, 1, 1);
  COLUMN(EXTENT, 1, 1);
  COLUMN(ORIGIN, 1, 0);

  int64_t rows[4];
  OK(zarrplan_partition_rows(partition, ZARRPLAN_COLUMN_CHUNK_START, 1, 2, rows, 4, &error));
  VALUES(rows, 10, 8, 20, 8);
}

static void backwards(void) {
  plan("24:16:-1, 8:16", 2, 2);
  zarrplan_table table = open_table(0, ZARRPLAN_TABLE_STRIDED, 2, 1, 1);
  CHECK(*table.offsets == 24 && *table.strides == -1);
  COLUMN(CHUNK, 1, 1, 2);
  COLUMN(LOCAL_START, 1, 9, 4);
  COLUMN(EXTENT, 1, 3, 5);
  COLUMN(ORIGIN, 1, 5, 0);
  FULL("\0\1");
  uint8_t coverage[2];
  OK(zarrplan_partition_coverage(partition, 0, 2, coverage, &error));
  CHECK(coverage[0] == ZARRPLAN_COVERAGE_PARTIAL && coverage[1] == ZARRPLAN_COVERAGE_FULL);
}

static void indexed(void) {
  plan("[21, 3, -4, 7], :", 2, 6);
  zarrplan_table table = open_table(0, ZARRPLAN_TABLE_INDEXED, 2, 1, 1);
  CHECK(*table.storage_axes == 0 && *table.offsets == 0 && *table.strides == 1);
  CHECK(*table.request_axes == 0 && *table.request_shape == 4);
  COLUMN(CHUNK, 1, 0, 2);
  COLUMN(CHUNK_START, 1, 0, 20);
  COLUMN(CHUNK_EXTENT, 1, 10, 5);
  COLUMN(CODEC_EXTENT, 1, 10, 10);
  COLUMN(POINTER, 1, 0, 2, 4);
  COLUMN(INDEX, 1, 3, 7, 21, 21);
  COLUMN(LOCAL, 1, 3, 7, 1, 1);
  COLUMN(POSITIONS, 1, 1, 3, 0, 2);
  COLUMN(BLOCK_COORDINATES, 1, 1, 3, 0, 2);
  FULL("\0\0");
  lacks_columns(ZARRPLAN_COLUMN_LOCAL_START, ZARRPLAN_COLUMN_ORIGIN);
}

static void joint(void) {
  plan("[[21, 3], [4, 22]], [[17, 9], [10, 16]]", 1, 2);
  zarrplan_table table = open_table(0, ZARRPLAN_TABLE_JOINT, 2, 2, 2);
  VALUES(table.storage_axes, 0, 1);
  VALUES(table.offsets, 0, 0);
  VALUES(table.strides, 1, 1);
  VALUES(table.request_axes, 0, 1);
  VALUES(table.request_shape, 2, 2);
  COLUMN(CHUNK, 2, 0, 1, 2, 2);
  COLUMN(CHUNK_START, 2, 0, 8, 20, 16);
  COLUMN(CHUNK_EXTENT, 2, 10, 8, 5, 4);
  COLUMN(CODEC_EXTENT, 2, 10, 8, 10, 8);
  COLUMN(POINTER, 1, 0, 2, 4);
  COLUMN(INDEX, 2, 3, 9, 4, 10, 21, 17, 22, 16);
  COLUMN(LOCAL, 2, 3, 1, 4, 2, 1, 1, 2, 0);
  COLUMN(POSITIONS, 1, 1, 2, 0, 3);
  COLUMN(BLOCK_COORDINATES, 2, 0, 1, 1, 0, 0, 0, 1, 1);
  FULL("\0\0");
  lacks_columns(ZARRPLAN_COLUMN_LOCAL_START, ZARRPLAN_COLUMN_ORIGIN);
}

static void an_empty_request_keeps_its_domain(void) {
  plan("None, 5:5", 0, 0);
  CHECK(zarrplan_partition_storage_rank(partition) == 2);
  CHECK(zarrplan_partition_request_rank(partition) == 3);
  int64_t origin[3], shape[3];
  OK(zarrplan_partition_domain(partition, 3, origin, shape, &error));
  VALUES(origin, 0, 0, 0);
  VALUES(shape, 1, 0, 20);
  FAILS(SHAPE_MISMATCH, zarrplan_partition_domain(partition, 2, origin, shape, &error));
  zarrplan_table table;
  FAILS(OUT_OF_BOUNDS, zarrplan_partition_table(partition, 0, &table, &error));
}

int main(void) {
  strided_and_constant();
  backwards();
  indexed();
  joint();
  an_empty_request_keeps_its_domain();
  zarrplan_partition_free(partition);
}
