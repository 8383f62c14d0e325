// A program written for the released header beside it, which every later library must serve. It
// passes each public struct across the boundary. Add to it, but change nothing that it expects.

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "zarrplan.h"

static void ok(zarrplan_status status) { assert(status == ZARRPLAN_OK); }

// (a[4:, :])[[3, 0], 3::-2], of an 8 x 4 array.
static zarrplan_transform *make_view(void) {
  const zarrplan_map maps[] = {
      {.kind = ZARRPLAN_MAP_AFFINE, .offset = 4, .stride = 1, .request_axis = 0},
      {.kind = ZARRPLAN_MAP_AFFINE, .offset = 0, .stride = 1, .request_axis = 1},
  };
  zarrplan_transform *lower, *view;
  ok(zarrplan_transform_create_from_maps(2, NULL, (int64_t[]){4, 4}, 2, maps, &lower, NULL));

  int16_t rows[] = {3, -1, 5};
  const zarrplan_selector selectors[] = {
      {.kind = ZARRPLAN_SELECTOR_ARRAY, .dtype = ZARRPLAN_DTYPE_INT16, .data = rows, .rank = 1,
       .shape = (int64_t[]){2}, .strides = (int64_t[]){4}},
      {.kind = ZARRPLAN_SELECTOR_SLICE, .start = 3, .stop = ZARRPLAN_NONE, .step = -2},
  };
  zarrplan_error error;
  const zarrplan_status status = zarrplan_transform_select(lower, 2, selectors, 0, &view, &error);
  assert(status == ZARRPLAN_ERROR_OUT_OF_BOUNDS && error.status == status && !view);
  assert(error.axis == 0 && error.value == 5 && error.upper == 4 && strchr(error.message, '5'));
  rows[2] = 0;
  ok(zarrplan_transform_select(lower, 2, selectors, ZARRPLAN_SELECT_OUTER, &view, NULL));
  zarrplan_transform_free(lower);

  zarrplan_map map;
  ok(zarrplan_transform_map(view, 1, &map, NULL));
  assert(map.kind == ZARRPLAN_MAP_AFFINE && map.offset == 3 && map.stride == -2);
  return view;
}

static void read_tables(const zarrplan_partition *partition) {
  zarrplan_table table;
  ok(zarrplan_partition_table(partition, 0, &table, NULL));
  assert(table.kind == ZARRPLAN_TABLE_INDEXED && table.rows == 1 && table.storage_rank == 1);
  assert(*table.offsets == 4 && *table.strides == 1 && *table.request_shape == 2);
  zarrplan_column local;
  ok(zarrplan_partition_column(partition, 0, ZARRPLAN_COLUMN_LOCAL, &local, NULL));
  assert(local.length == 2 && local.width == 1 && local.dtype == ZARRPLAN_DTYPE_INT64);
  assert(!memcmp(local.data, (int64_t[]){3, 0}, 16));
}

static void copy(const zarrplan_partition *partition) {
  const char chunk[] = "abcdefghijklmnop";
  char gathered[5] = "", by_runs[5] = "";
  zarrplan_copier *copier;
  ok(zarrplan_copier_create(partition, 1, 2, NULL, 2, NULL, 0, &copier, NULL));
  ok(zarrplan_copier_gather(copier, 0, chunk, 16, gathered, 4, NULL));
  zarrplan_run runs[4];
  size_t count;
  ok(zarrplan_copier_runs(copier, 0, &(int64_t){0}, runs, 4, &count, NULL));
  for (const zarrplan_run *run = runs; run < runs + count; run++) {
    for (int64_t i = 0; i < run->count; i++) {
      by_runs[run->request_offset + i * run->request_stride] =
          chunk[run->chunk_offset + i * run->chunk_stride];
    }
  }
  assert(!strcmp(gathered, "pndb") && !strcmp(by_runs, "pndb"));
  zarrplan_copier_free(copier);
}

int main(void) {
  assert(atoi(zarrplan_version()) == ZARRPLAN_VERSION_MAJOR);
  zarrplan_grid *grid;
  zarrplan_transform *view = make_view();
  zarrplan_plan *plan;
  zarrplan_partition *partition;
  ok(zarrplan_grid_create(2, (int64_t[]){8, 4}, (int64_t[]){4, 4}, &grid, NULL));
  ok(zarrplan_plan_create(view, grid, &plan, NULL));
  ok(zarrplan_plan_partition(plan, &partition, NULL));
  read_tables(partition);
  copy(partition);
  zarrplan_partition_free(partition);
  zarrplan_plan_free(plan);
  zarrplan_transform_free(view);
  zarrplan_grid_free(grid);
}
