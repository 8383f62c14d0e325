// As misuse.c, for the members of selectors and maps.

#include "check.h"

static const int64_t values[] = {2, 0, 1};
static const int32_t unknown[] = {INT32_MIN, -1, 0, 11, INT32_MAX};

// Follows a new transform as far as its first row. Returns the status that it was made with.
static zarrplan_status follow(zarrplan_status made, zarrplan_transform *view) {
  CHECK(made != ZARRPLAN_ERROR_INTERNAL && (made == ZARRPLAN_OK) == (view != NULL));
  if (made) return made;
  zarrplan_grid *grid;
  OK(zarrplan_grid_create(1, I64(INT64_MAX), I64(7), &grid, &error));
  zarrplan_plan *plan = planned(view, grid);
  zarrplan_partition *partition;
  zarrplan_projection *projection;
  CHECK(zarrplan_plan_partition(plan, &partition, &error) != ZARRPLAN_ERROR_INTERNAL);
  CHECK(zarrplan_partition_projection(partition, 0, &projection, NULL) != ZARRPLAN_ERROR_INTERNAL);
  size_t length;
  // Only ranges can stand for more cells than JSON holds.
  const zarrplan_status spelled = zarrplan_transform_to_json(view, NULL, 0, &length, &error);
  zarrplan_map map;
  OK(zarrplan_transform_map(view, 0, &map, NULL));
  const bool vast = map.kind == ZARRPLAN_MAP_ARRAY && map.shape[0] > POWER(32);
  CHECK(spelled == (vast ? ZARRPLAN_ERROR_LIMIT : ZARRPLAN_OK));
  zarrplan_projection_free(projection);
  zarrplan_partition_free(partition);
  zarrplan_plan_free(plan);
  zarrplan_grid_free(grid);
  zarrplan_transform_free(view);
  return made;
}

static zarrplan_status select_in(const int64_t *domain, uint32_t flags, zarrplan_selector item) {
  zarrplan_transform *whole, *view = (void *)&error;
  OK(zarrplan_transform_create(1, domain, domain + 1, &whole, &error));
  const zarrplan_status status = zarrplan_transform_select(whole, 1, &item, flags, &view, &error);
  zarrplan_transform_free(whole);
  return follow(status, view);
}

static zarrplan_status build_in(const int64_t *domain, zarrplan_map map) {
  zarrplan_transform *view = (void *)&error;
  const zarrplan_status status =
      zarrplan_transform_create_from_maps(1, domain, domain + 1, 1, &map, &view, &error);
  return follow(status, view);
}

// An array of rank 1, as a selector and as a map.
static void array_gives(zarrplan_status status, int32_t dtype, const void *data,
                        const int64_t *shape, const int64_t *strides) {
  zarrplan_selector selector = array_selector(dtype, data, 1, shape);
  selector.strides = strides;
  CHECK(select_in(I64(0, 3), 0, selector) == status);
  const zarrplan_map map = {ZARRPLAN_MAP_ARRAY, dtype, 0, 1, 0, data, shape, strides};
  CHECK(build_in(I64(0, 3), map) == status);
}

static void bad_members(void) {
  const zarrplan_status invalid = ZARRPLAN_ERROR_INVALID_ARGUMENT;
  const int32_t int64 = ZARRPLAN_DTYPE_INT64;
  array_gives(ZARRPLAN_OK, int64, values, I64(3), NULL);
  array_gives(invalid, int64, NULL, I64(3), NULL);
  array_gives(invalid, int64, values, NULL, NULL);
  array_gives(invalid, int64, values, I64(-1), NULL);
  array_gives(invalid, int64, values, I64(INT64_MIN), NULL);
  array_gives(ZARRPLAN_ERROR_LIMIT, int64, values, I64(INT64_MAX), I64(0));
  array_gives(ZARRPLAN_ERROR_OVERFLOW, int64, values, I64(3), I64(INT64_MAX));
  array_gives(ZARRPLAN_ERROR_OVERFLOW, int64, values, I64(3), I64(INT64_MIN));
  array_gives(ZARRPLAN_OK, int64, values, I64(1), I64(INT64_MIN));
  for (size_t u = 0; u < COUNT(unknown); u++) {
    CONTEXT("the constant %d", unknown[u]);
    array_gives(invalid, unknown[u], values, I64(3), NULL);
    CHECK(select_in(I64(0, 3), 0, (zarrplan_selector){.kind = unknown[u]}) == invalid);
    CHECK(build_in(I64(0, 3), (zarrplan_map){.kind = unknown[u]}) == invalid);
  }
  const zarrplan_selector deep = array_selector(int64, values, SIZE_MAX, values);
  CHECK(select_in(I64(0, 3), 0, deep) == ZARRPLAN_ERROR_LIMIT);
  const zarrplan_map astray = {.kind = ZARRPLAN_MAP_AFFINE, .request_axis = SIZE_MAX};
  CHECK(build_in(I64(0, 3), astray) == ZARRPLAN_ERROR_SHAPE_MISMATCH);
}

static void extreme_members(const int64_t *domain, int64_t a, int64_t b, int64_t c) {
  CONTEXT("%" PRId64 ", %" PRId64 ", %" PRId64 " on %" PRId64 " cells from %" PRId64, a, b, c,
          domain[1], domain[0]);
  const int64_t three[] = {a, b, c};
  for (uint32_t flags = 0; flags <= ZARRPLAN_SELECT_LITERAL; flags += ZARRPLAN_SELECT_LITERAL) {
    zarrplan_selector item = {.start = a, .stop = b, .step = c};
    for (item.kind = ZARRPLAN_SELECTOR_INDEX; item.kind <= ZARRPLAN_SELECTOR_SLICE; item.kind++) {
      select_in(domain, flags, item);
    }
    select_in(domain, flags, array_selector(ZARRPLAN_DTYPE_INT64, three, 1, I64(3)));
    select_in(domain, flags, array_selector(ZARRPLAN_DTYPE_UINT64, three, 1, I64(3)));
    item = array_selector(ZARRPLAN_DTYPE_INT64, I64(a, b, b, c), 2, I64(2, 2));
    item.kind = ZARRPLAN_SELECTOR_RANGES;
    select_in(domain, flags, item);
  }
  build_in(domain, (zarrplan_map){.kind = ZARRPLAN_MAP_CONSTANT, .offset = a});
  build_in(domain, (zarrplan_map){.kind = ZARRPLAN_MAP_AFFINE, .offset = a, .stride = b});
  build_in(I64(domain[0], 2), (zarrplan_map){ZARRPLAN_MAP_ARRAY, ZARRPLAN_DTYPE_INT64, a, b, 0,
                                             I64(c, 0), I64(2), NULL});
}

int main(void) {
  bad_members();
  // Each is an origin and an extent.
  const int64_t domains[][2] = {
      {0, 0}, {0, 1}, {0, INT64_MAX}, {INT64_MIN, INT64_MAX}, {-POWER(62), INT64_MAX},
      {INT64_MAX - 2, 2},
  };
  const size_t n = COUNT(EXTREMES);
  for (size_t i = 0; i < COUNT(domains) * n * n * n; i += (size_t)by_effort(101, 1, 1)) {
    extreme_members(domains[i / (n * n * n)], EXTREMES[i / (n * n) % n], EXTREMES[i / n % n],
                    EXTREMES[i % n]);
  }
}
