/* Reads a[7:1:-2, [8, 0, 5]] from a 10 x 9 array in 4 x 4 chunks, where a[i, j] = 100 i + j. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zarrplan.h>

static zarrplan_error error;

static void check(zarrplan_status status) {
  if (status == ZARRPLAN_OK) return;
  fprintf(stderr, "zarrplan: %s\n", error.message);
  exit(EXIT_FAILURE);
}

int main(void) {
  const int64_t shape[] = {10, 9}, chunk_shape[] = {4, 4};
  const char text[] = "7:1:-2, [8, 0, 5]";
  const int32_t expected[] = {708, 700, 705, 508, 500, 505, 308, 300, 305};
  int32_t result[9] = {0};
  zarrplan_grid *grid;
  zarrplan_transform *whole, *selection;
  zarrplan_plan *plan;
  zarrplan_partition *partition;
  zarrplan_copier *copier;
  int64_t rows;

  check(zarrplan_grid_create(2, shape, chunk_shape, &grid, &error));
  check(zarrplan_transform_create(2, NULL, shape, &whole, &error));
  check(zarrplan_transform_select_text(whole, text, strlen(text), 0, &selection, &error));
  check(zarrplan_plan_create(selection, grid, &plan, &error));
  check(zarrplan_plan_partition(plan, &partition, &error));
  check(zarrplan_partition_row_count(partition, &rows, &error));
  check(zarrplan_copier_create(partition, sizeof(int32_t), 2, NULL, 2, NULL, 0, &copier, &error));

  for (int64_t row = 0; row < rows; row++) {
    int64_t start[2];
    int32_t chunk[16];
    check(zarrplan_partition_rows(partition, ZARRPLAN_COLUMN_CHUNK_START, row, 1, start, 2,
                                  &error));
    for (int cell = 0; cell < 16; cell++) {
      chunk[cell] = (int32_t)(100 * (start[0] + cell / 4) + start[1] + cell % 4);
    }
    check(zarrplan_copier_gather(copier, row, chunk, sizeof chunk, result, sizeof result, &error));
  }

  zarrplan_copier_free(copier);
  zarrplan_partition_free(partition);
  zarrplan_plan_free(plan);
  zarrplan_transform_free(selection);
  zarrplan_transform_free(whole);
  zarrplan_grid_free(grid);

  if (rows != 6 || memcmp(result, expected, sizeof result) != 0) {
    fprintf(stderr, "wrong result, from %d chunks\n", (int)rows);
    return EXIT_FAILURE;
  }
  puts(zarrplan_version());
  return EXIT_SUCCESS;
}
