// Building a transform from maps, and inspecting, comparing and printing it.

#include "check.h"

static int64_t a[6], b[6];

// {[5, 8) x [0, 2)} -> (7, 1 - 2 * x1, 100 + 10 * [[3], [-1], [2]]), from a reversed array.
static zarrplan_transform *built(void) {
  const int16_t values[] = {2, -1, 3};
  const zarrplan_map maps[] = {
      {.kind = ZARRPLAN_MAP_CONSTANT, .offset = 7},
      {.kind = ZARRPLAN_MAP_AFFINE, .offset = 1, .stride = -2, .request_axis = 1},
      {ZARRPLAN_MAP_ARRAY, ZARRPLAN_DTYPE_INT16, 100, 10, 0, values + 2, I64(3, 1), I64(-2, 0)},
  };
  zarrplan_transform *transform;
  FAILS(SHAPE_MISMATCH,
        zarrplan_transform_create_from_maps(2, NULL, I64(4, 2), 3, maps, &transform, &error));
  CHECK(error.axis == 2);
  OK(zarrplan_transform_create_from_maps(2, I64(5, 0), I64(3, 2), 3, maps, &transform, &error));
  return transform;
}

static void maps_read_back(const zarrplan_transform *transform) {
  CHECK(zarrplan_transform_request_rank(transform) == 2);
  CHECK(zarrplan_transform_storage_rank(transform) == 3);
  OK(zarrplan_transform_domain(transform, 2, a, b, &error));
  VALUES(a, 5, 0);
  VALUES(b, 3, 2);

  zarrplan_map map;
  OK(zarrplan_transform_map(transform, 0, &map, &error));
  CHECK(map.kind == ZARRPLAN_MAP_CONSTANT && map.offset == 7 && !map.stride && !map.shape);
  OK(zarrplan_transform_map(transform, 1, &map, &error));
  CHECK(map.kind == ZARRPLAN_MAP_AFFINE && map.offset == 1 && map.stride == -2);
  CHECK(map.request_axis == 1 && !map.dtype);
  OK(zarrplan_transform_map(transform, 2, &map, &error));
  CHECK(map.kind == ZARRPLAN_MAP_ARRAY && map.offset == 100 && map.stride == 10 && !map.data);
  VALUES(map.shape, 3, 1);
  FAILS(OUT_OF_BOUNDS, zarrplan_transform_map(transform, 3, &map, &error));

  OK(zarrplan_transform_index_array(transform, 2, a, 3, &error));
  VALUES(a, 3, -1, 2);
  FAILS(INVALID_ARGUMENT, zarrplan_transform_index_array(transform, 2, a, 2, &error));
  FAILS(INVALID_ARGUMENT, zarrplan_transform_index_array(transform, 1, a, 3, &error));
}

static void points_and_bounds(const zarrplan_transform *transform) {
  OK(zarrplan_transform_apply(transform, 2, 2, I64(5, 0, 6, 1), 3, a, &error));
  VALUES(a, 7, 1, 130, 7, -1, 90);
  FAILS(OUT_OF_BOUNDS, zarrplan_transform_apply(transform, 1, 2, I64(4, 0), 3, a, &error));
  CHECK(error.axis == 0 && error.value == 4 && error.lower == 5 && error.upper == 8);
  OK(zarrplan_transform_bounding_box(transform, 3, a, b, &error));
  VALUES(a, 7, -1, 90);
  VALUES(b, 1, 3, 41);

  zarrplan_transform *empty = selected(2, I64(9, 9), "3:3, 4");
  OK(zarrplan_transform_bounding_box(empty, 2, a, b, &error));
  VALUES(a, 0, 0);
  VALUES(b, 0, 0);
  zarrplan_transform_free(empty);
}

static void json_round_trips(const zarrplan_transform *transform) {
  size_t length;
  OK(zarrplan_transform_to_json(transform, NULL, 0, &length, &error));
  char *json = untouched_block(length + 1);
  OK(zarrplan_transform_to_json(transform, json, length + 1, NULL, &error));
  zarrplan_transform *read;
  OK(zarrplan_transform_from_json(TEXT(json), &read, &error));
  CHECK(zarrplan_transform_equal(transform, read) == 1);
  zarrplan_transform_free(read);
  free(json);
}

static void equality_is_by_cells(void) {
  zarrplan_transform *whole = identity(1, I64(9)), *slab;
  zarrplan_transform *same = selected(1, I64(9), "[1, 3, 5]");
  zarrplan_transform *other = selected(1, I64(9), "[1, 3, 6]");
  OK(zarrplan_transform_slice(whole, 1, I64(1), I64(3), I64(2), &slab, &error));
  CHECK(zarrplan_transform_equal(slab, same) == 1);
  CHECK(!zarrplan_transform_equal(slab, other) && !zarrplan_transform_equal(slab, whole));
  zarrplan_transform *all[] = {whole, slab, same, other};
  for (size_t i = 0; i < COUNT(all); i++) zarrplan_transform_free(all[i]);
}

static void text_is_short(void) {
  char text[256];
  zarrplan_transform *view = selected(2, I64(99, 99), "10:50, 7");
  OK(zarrplan_transform_to_text(view, text, sizeof text, NULL, &error));
  CHECK(!strcmp(text, "{[0, 40)} -> (10 + 1 * x0, 7)"));
  zarrplan_transform_free(view);

  uint8_t values[1000] = {1, 2, 3};
  zarrplan_selector array = array_selector(ZARRPLAN_DTYPE_UINT8, values, 1, I64(1000));
  zarrplan_transform *whole = identity(1, I64(9));
  OK(zarrplan_transform_select(whole, 1, &array, ZARRPLAN_SELECT_NUMPY, &view, &error));
  size_t length;
  OK(zarrplan_transform_to_text(view, text, sizeof text, &length, &error));
  CHECK(length < sizeof text && strstr(text, "1, 2, 3"));
  zarrplan_transform_free(view);
  zarrplan_transform_free(whole);
}

int main(void) {
  zarrplan_transform *transform = built();
  maps_read_back(transform);
  points_and_bounds(transform);
  json_round_trips(transform);
  zarrplan_transform_free(transform);
  equality_is_by_cells();
  text_is_short();
}
