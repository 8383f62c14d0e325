/* stations: copies some stations out of an xarray dataset, which is at a path or a URL.
 *
 *     stations DATASET RESULT NAME...
 *
 * The dataset has temperature(station, time) of any numeric type, and the stations' names. Its arrays
 * are listed, and the result gets a variable of doubles for each station that is named.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zarrplan.h>

static zarrplan_error error;
#define FAIL(...) (fprintf(stderr, __VA_ARGS__), exit(1))
#define TRY(call, ...) (zarrplan_##call(__VA_ARGS__, &error) ? FAIL("%s\n", error.message) : (void)0)

static int64_t find(const zarrplan_strings *names, const char *name) {
  const int64_t *at = zarrplan_strings_offsets(names), size = strlen(name);
  for (size_t i = 0; size && i < zarrplan_strings_count(names); i++)
    if (at[i + 1] - at[i] == size && !memcmp(zarrplan_strings_data(names) + at[i], name, size)) return i;
  FAIL("there is no station \"%s\"\n", name);
}

int main(int argc, char **argv) {
  if (argc < 4) FAIL("usage: stations DATASET RESULT NAME...\n");
  zarrplan_store *dataset, *result;
  zarrplan_strings *arrays, *groups, *names;
  zarrplan_array *station, *temperature, *row, *copy;
  int64_t shape[2];
  char units[256];

  TRY(store_open, argv[1], 0, NULL, &dataset);
  TRY(store_list, dataset, "", &arrays, &groups);
  const int64_t *at = zarrplan_strings_offsets(arrays);
  for (size_t i = 0; i < zarrplan_strings_count(arrays); i++)
    printf("%.*s\n", (int)(at[i + 1] - at[i]), zarrplan_strings_data(arrays) + at[i]);

  TRY(array_open, dataset, "station", &station);
  TRY(array_read_strings, station, &names);
  TRY(array_open, dataset, "temperature", &temperature);
  TRY(array_shape, temperature, 2, shape);
  TRY(store_attribute_text, dataset, "temperature", "/units", units, sizeof units, NULL);
  double *series = calloc(shape[1] + 1, sizeof *series);
  if (!series) FAIL("out of memory\n");

  TRY(store_open, argv[2], 0, NULL, &result);
  for (char **name = argv + 3; *name; name++) {
    int64_t start[] = {find(names, *name), 0}, count[] = {1, shape[1]};
    TRY(array_slice, temperature, 2, start, count, NULL, &row);
    TRY(array_read, row, "float64", series, shape[1] * sizeof *series);
    const char *members = "{\"dimension_names\": [\"time\"], \"fill_value\": \"NaN\"}";
    TRY(array_create, result, *name, "float64", 1, &shape[1], NULL, NULL, members, &copy);
    TRY(array_write, copy, "float64", series, shape[1] * sizeof *series);
    TRY(store_set_attribute_text, result, *name, "units", units);
    zarrplan_array_free(row), zarrplan_array_free(copy);
  }

  free(series), zarrplan_array_free(station), zarrplan_array_free(temperature);
  zarrplan_strings_free(arrays), zarrplan_strings_free(groups), zarrplan_strings_free(names);
  zarrplan_store_free(dataset), zarrplan_store_free(result);
}
