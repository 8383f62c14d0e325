/* tables: prints the tables of two selections, which docs/planner.md draws. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zarrplan.h>

static void print_column(const zarrplan_partition *partition, size_t table, int32_t which,
                         const char *name) {
  zarrplan_column column;
  // A table refuses the columns of other kinds.
  if (zarrplan_partition_column(partition, table, which, &column, NULL)) return;
  const int64_t *values = column.data;
  printf("  %-11s", name);
  for (size_t i = 0; i < column.length * column.width; i++)
    printf("%s%" PRId64, i % column.width ? "," : "  ", values[i]);
  putchar('\n');
}

#define PRINT(column) print_column(partition, t, ZARRPLAN_COLUMN_##column, #column)

static int print_tables(const char *text, uint32_t mode) {
  const int64_t shape[] = {5, 10}, chunk_shape[] = {3, 4};
  zarrplan_grid *grid = NULL;
  zarrplan_transform *array = NULL, *view = NULL;
  zarrplan_partition *partition = NULL;
  int failed = zarrplan_grid_create(2, shape, chunk_shape, &grid, NULL) ||
               zarrplan_transform_create(2, NULL, shape, &array, NULL) ||
               zarrplan_transform_select_text(array, text, strlen(text), mode, &view, NULL) ||
               zarrplan_partition_create(view, grid, &partition, NULL);
  for (size_t t = 0; t < zarrplan_partition_table_count(partition); t++) {
    zarrplan_table table;
    zarrplan_partition_table(partition, t, &table, NULL);
    if (table.kind == ZARRPLAN_TABLE_STRIDED)
      printf("strided, stride %" PRId64 "\n", table.strides[0]);
    else
      puts(table.kind == ZARRPLAN_TABLE_INDEXED ? "indexed" : "joint");
    PRINT(CHUNK), PRINT(LOCAL_START), PRINT(EXTENT), PRINT(ORIGIN);
    PRINT(POINTER), PRINT(INDEX), PRINT(LOCAL), PRINT(POSITIONS);
  }
  zarrplan_partition_free(partition);
  zarrplan_transform_free(view);
  zarrplan_transform_free(array);
  zarrplan_grid_free(grid);
  return failed;
}

int main(void) {
  return print_tables("4::-2, [9, 1, 8, 2]", ZARRPLAN_SELECT_OUTER) ||
         print_tables("[4, 0, 3, 0], [9, 1, 8, 6]", ZARRPLAN_SELECT_NUMPY);
}
