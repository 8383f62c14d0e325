// The structs' layout as bindings in other languages spell it out, the version and the statuses.

#include "check.h"

#if SIZE_MAX == UINT64_MAX
#define SIZE(name, bytes) _Static_assert(sizeof(zarrplan_##name) == bytes, #name)
#define MEMBER(name, member, offset, bytes)                      \
  _Static_assert(offsetof(zarrplan_##name, member) == offset &&  \
                     sizeof((zarrplan_##name *)0)->member == bytes, #name "." #member)

SIZE(status, 4);

SIZE(error, 512);
MEMBER(error, status, 0, 4);
MEMBER(error, axis, 4, 4);
MEMBER(error, value, 8, 8);
MEMBER(error, lower, 16, 8);
MEMBER(error, upper, 24, 8);
MEMBER(error, message, 32, 480);

SIZE(map, 56);
MEMBER(map, kind, 0, 4);
MEMBER(map, dtype, 4, 4);
MEMBER(map, offset, 8, 8);
MEMBER(map, stride, 16, 8);
MEMBER(map, request_axis, 24, 8);
MEMBER(map, data, 32, 8);
MEMBER(map, shape, 40, 8);
MEMBER(map, strides, 48, 8);

SIZE(selector, 64);
MEMBER(selector, kind, 0, 4);
MEMBER(selector, dtype, 4, 4);
MEMBER(selector, start, 8, 8);
MEMBER(selector, stop, 16, 8);
MEMBER(selector, step, 24, 8);
MEMBER(selector, data, 32, 8);
MEMBER(selector, rank, 40, 8);
MEMBER(selector, shape, 48, 8);
MEMBER(selector, strides, 56, 8);

SIZE(table, 72);
MEMBER(table, kind, 0, 4);
MEMBER(table, rows, 8, 8);
MEMBER(table, storage_rank, 16, 8);
MEMBER(table, storage_axes, 24, 8);
MEMBER(table, offsets, 32, 8);
MEMBER(table, strides, 40, 8);
MEMBER(table, request_rank, 48, 8);
MEMBER(table, request_axes, 56, 8);
MEMBER(table, request_shape, 64, 8);

SIZE(column, 32);
MEMBER(column, data, 0, 8);
MEMBER(column, length, 8, 8);
MEMBER(column, width, 16, 8);
MEMBER(column, dtype, 24, 4);

SIZE(run, 40);
MEMBER(run, count, 0, 8);
MEMBER(run, chunk_offset, 8, 8);
MEMBER(run, chunk_stride, 16, 8);
MEMBER(run, request_offset, 24, 8);
MEMBER(run, request_stride, 32, 8);
#endif

#define NAMED(name) CHECK(!strcmp(zarrplan_status_name(ZARRPLAN_ERROR_##name), #name))

static void statuses_have_their_names(void) {
  CHECK(!strcmp(zarrplan_status_name(ZARRPLAN_OK), "OK"));
  NAMED(INVALID_ARGUMENT);
  NAMED(OUT_OF_BOUNDS);
  NAMED(SHAPE_MISMATCH);
  NAMED(OVERFLOW);
  NAMED(LIMIT);
  NAMED(OUT_OF_MEMORY);
  NAMED(PARSE);
  NAMED(UNSUPPORTED);
  NAMED(INTERNAL);
  CHECK(!strcmp(zarrplan_status_name(-1), "UNKNOWN"));
  CHECK(!strcmp(zarrplan_status_name(INT32_MAX), "UNKNOWN"));
}

static void an_error_names_axis_value_and_bounds(void) {
  zarrplan_transform *whole = identity(2, I64(25, 20)), *part;
  FAILS(OUT_OF_BOUNDS, zarrplan_transform_select_text(whole, TEXT(":, 31"), 0, &part, &error));
  CHECK(error.axis == 1 && error.value == 31 && error.lower == 0 && error.upper == 20);
  CHECK(strstr(error.message, "axis 1") && strstr(error.message, "31"));
  FAILS(PARSE, zarrplan_transform_select_text(whole, TEXT("?"), 0, &part, &error));
  CHECK(error.axis == -1 && !error.value && !error.lower && !error.upper);
  zarrplan_transform_free(whole);
}

int main(void) {
  char version[32];
  snprintf(version, sizeof version, "%d.%d.%d", ZARRPLAN_VERSION_MAJOR, ZARRPLAN_VERSION_MINOR,
           ZARRPLAN_VERSION_PATCH);
  CHECK(!strcmp(zarrplan_version(), version) && !strcmp(ZARRPLAN_VERSION, version));
  statuses_have_their_names();
  an_error_names_axis_value_and_bounds();
}
