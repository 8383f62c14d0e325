/* demo: writes a year of temperatures as a compressed, sharded array, and reads a selection back.
 *
 *     demo FOLDER SELECTION
 */
#include <stdio.h>
#include <stdlib.h>
#include <zarrplan.h>

enum { DAYS = 365, ROWS = 90, COLUMNS = 180 };

static zarrplan_error error;

static void check(zarrplan_status status) {
  if (status == ZARRPLAN_OK) return;
  fprintf(stderr, "demo: %s\n", error.message);
  exit(1);
}

/* It is warmest on the equator and in the middle of the year. */
static void write_temperatures(const zarrplan_store *store) {
  static float cells[DAYS][ROWS][COLUMNS];
  for (int day = 0; day < DAYS; day++)
    for (int row = 0; row < ROWS; row++)
      for (int column = 0; column < COLUMNS; column++)
        cells[day][row][column] = 35 - abs(row - 45) - abs(day - 182) / 16 + column % 8 * 0.25f;

  const int64_t shape[] = {DAYS, ROWS, COLUMNS}, chunks[] = {30, 15, 30}, shards[] = {90, 90, 180};
  const char *members = "{\"dimension_names\": [\"time\", \"lat\", \"lon\"], \"fill_value\": \"NaN\"}";
  zarrplan_array *array;
  check(zarrplan_array_create(store, "temperature", "float32", 3, shape, chunks, shards, members,
                              &array, &error));
  check(zarrplan_array_write(array, "float32", cells, sizeof cells, &error));
  printf("Wrote %d x %d x %d float32, in zstd chunks inside shards.\n", DAYS, ROWS, COLUMNS);
  zarrplan_array_free(array);
}

static void print_selection(const zarrplan_store *store, const char *selection) {
  zarrplan_array *array, *view;
  check(zarrplan_array_open(store, "temperature", &array, &error));
  check(zarrplan_array_select_text(array, selection, 0, &view, &error));
  int64_t shape[ZARRPLAN_MAX_RANK];
  size_t rank = zarrplan_array_rank(view), count = 1;
  check(zarrplan_array_shape(view, rank, shape, &error));
  for (size_t axis = 0; axis < rank; axis++) count *= shape[axis];

  double *cells = calloc(count, sizeof *cells);
  check(zarrplan_array_read(view, "float64", cells, count * sizeof *cells, &error));
  printf("temperature[%s] is\n", selection);
  for (size_t i = 0; i < count; i++)
    printf("%8.2f%s", cells[i], rank == 0 || (i + 1) % shape[rank - 1] == 0 ? "\n" : "");
  free(cells);
  zarrplan_array_free(view);
  zarrplan_array_free(array);
}

int main(int argc, char **argv) {
  if (argc != 3) return fputs("usage: demo FOLDER SELECTION\n", stderr), 2;
  zarrplan_store *store;
  check(zarrplan_store_open(argv[1], 0, NULL, &store, &error));
  write_temperatures(store);
  print_selection(store, argv[2]);
  zarrplan_store_free(store);
}
