// Handles are freed in every order, and after each free all that are left must still work.

#include "check.h"

enum kind { LAYOUT, GRID, TRANSFORM, PLAN, PARTITION, PROJECTION, COPIER, SHARD, KINDS };

static zarrplan_layout *layout;
static zarrplan_grid *grid;
static zarrplan_transform *view;
static zarrplan_plan *plan;
static zarrplan_partition *partition;
static zarrplan_projection *projection;
static zarrplan_copier *copier;
static zarrplan_shard *shard;

// Borrowed while every handle lives, and valid for as long as the partition is.
static zarrplan_table table;
static zarrplan_column positions;

static void create_all(void) {
  layout = layout_of(SHARDED("[8, 4]", "[4, 4]", "[2, 2]"));
  OK(zarrplan_layout_grid(layout, &grid, &error));
  view = selected(2, I64(8, 4), "[7, 1, 4], 2:");
  plan = planned(view, grid);
  OK(zarrplan_plan_partition(plan, &partition, &error));
  OK(zarrplan_partition_projection(partition, 1, &projection, &error));
  copier = copier_of(partition, 1);
  OK(zarrplan_shard_create(layout, 0, partition, 1, &shard, &error));
  OK(zarrplan_partition_table(partition, 0, &table, &error));
  OK(zarrplan_partition_column(partition, 0, ZARRPLAN_COLUMN_POSITIONS, &positions, &error));
}

static void use(enum kind kind) {
  int64_t out[3];
  char bytes[8] = "......";
  zarrplan_column column;
  zarrplan_partition *again;
  switch (kind) {
  case LAYOUT:
    OK(zarrplan_layout_chunk_key(layout, 2, I64(1, 0), bytes, sizeof bytes, NULL, &error));
    CHECK(!strcmp(bytes, "c/1/0"));
    break;
  case GRID:
    OK(zarrplan_grid_shape(grid, 2, NULL, out, &error));
    VALUES(out, 2, 1);
    break;
  case TRANSFORM:
    OK(zarrplan_transform_index_array(view, 0, out, 3, &error));
    VALUES(out, 7, 1, 4);
    break;
  case PLAN:
    OK(zarrplan_plan_partition(plan, &again, &error));
    CHECK(rows_of(again) == 2);
    zarrplan_partition_free(again);
    break;
  case PARTITION:
    VALUES(table.request_shape, 3);
    VALUES(positions.data, 1, 0, 2);
    OK(zarrplan_partition_column(partition, 0, ZARRPLAN_COLUMN_INDEX, &column, &error));
    VALUES(column.data, 1, 7, 4);
    break;
  case PROJECTION:
    OK(zarrplan_projection_chunk(projection, 2, NULL, out, NULL, NULL, &error));
    VALUES(out, 4, 0);
    break;
  case COPIER:
    OK(zarrplan_copier_gather(copier, 1, "abcdefghijklmnop", 16, bytes, 6, &error));
    CHECK(!strcmp(bytes, "op..cd"));
    break;
  default:
    OK(zarrplan_shard_slots(shard, 0, 2, out, &error));
    VALUES(out, 1, 3);
  }
}

static void release(enum kind kind) {
  switch (kind) {
  case LAYOUT: zarrplan_layout_free(layout); break;
  case GRID: zarrplan_grid_free(grid); break;
  case TRANSFORM: zarrplan_transform_free(view); break;
  case PLAN: zarrplan_plan_free(plan); break;
  case PARTITION: zarrplan_partition_free(partition); break;
  case PROJECTION: zarrplan_projection_free(projection); break;
  case COPIER: zarrplan_copier_free(copier); break;
  default: zarrplan_shard_free(shard);
  }
}

// The digits of `number` in the factorial base choose each next handle from those left.
static void free_in_order(int64_t number) {
  CONTEXT("order %" PRId64, number);
  enum kind alive[] = {LAYOUT, GRID, TRANSFORM, PLAN, PARTITION, PROJECTION, COPIER, SHARD};
  create_all();
  for (int left = KINDS; left > 0; number /= left--) {
    release(alive[number % left]);
    alive[number % left] = alive[left - 1];
    for (int i = 0; i < left - 1; i++) use(alive[i]);
  }
}

// Each handle as the only survivor, with nothing built or cached by an earlier use.
static void outlive_the_rest(enum kind survivor) {
  CONTEXT("survivor %d", (int)survivor);
  create_all();
  for (enum kind kind = 0; kind < KINDS; kind++) {
    if (kind != survivor) release(kind);
  }
  use(survivor);
  release(survivor);
}

static void a_plan_resolves_after_its_parts_are_freed(void) {
  grid = regular(1, I64(8), I64(4));
  view = selected(1, I64(8), "[7, 1, 4]");
  plan = planned(view, grid);
  release(GRID);
  release(TRANSFORM);
  use(PLAN);
  release(PLAN);
}

int main(void) {
  const int64_t orders = 8 * 7 * 6 * 5 * 4 * 3 * 2, step = by_effort(997, 11, 1);
  for (int64_t number = 0; number < orders; number += step) free_in_order(number);
  for (enum kind kind = 0; kind < KINDS; kind++) outlive_the_rest(kind);
  a_plan_resolves_after_its_parts_are_freed();
}
