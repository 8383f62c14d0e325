// A dataset's whole life through the C interface, in a folder where there is one to be had: groups
// and attributes, views, strings, copying, and appending across a fork.

#include "check.h"

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

// Compares a list with its strings joined by spaces, and frees it.
static void strings_are(zarrplan_strings *strings, const char *joined) {
  char found[256] = "";
  const int64_t *at = zarrplan_strings_offsets(strings);
  for (size_t i = 0; i < zarrplan_strings_count(strings); i++) {
    if (i > 0) strcat(found, " ");
    if (at[i + 1] > at[i]) strncat(found, zarrplan_strings_data(strings) + at[i], at[i + 1] - at[i]);
  }
  CONTEXT("%.200s", found);
  CHECK(!strcmp(found, joined));
  zarrplan_strings_free(strings);
}

// Compares a view's cells, and frees it.
#define CELLS(view, ...)                                                  \
  do {                                                                    \
    int64_t cells[COUNT(I64(__VA_ARGS__))];                               \
    OK(zarrplan_array_read(view, "int64", cells, sizeof cells, &error));  \
    VALUES(cells, __VA_ARGS__);                                           \
    zarrplan_array_free(view);                                            \
  } while (0)

static void attributes(const zarrplan_store *store) {
  char text[32];
  double number;
  OK(zarrplan_store_create_group(store, "", 0, &error));
  FAILS(EXISTS, zarrplan_store_create_group(store, "/", 3, &error));
  OK(zarrplan_store_update_attributes(store, "", "{\"scale\": [0.5], \"old\": 1}", &error));
  OK(zarrplan_store_set_attribute_text(store, "", "title", "a \"b\"", &error));
  OK(zarrplan_store_delete_attribute(store, "", "old", &error));
  OK(zarrplan_store_attribute_number(store, "", "/scale/0", &number, &error));
  OK(zarrplan_store_attribute_text(store, "", "/title", text, sizeof text, NULL, &error));
  CHECK(number == 0.5 && !strcmp(text, "a \"b\""));
  FAILS(NOT_FOUND, zarrplan_store_attributes(store, "", "/old", text, sizeof text, NULL, &error));
}

static void views(const zarrplan_array *array) {
  zarrplan_array *view;
  zarrplan_transform *transform;
  int64_t shape[2];
  OK(zarrplan_array_shape(array, zarrplan_array_rank(array), shape, &error));
  VALUES(shape, 2, 4);
  OK(zarrplan_array_select_text(array, "::-1, [3, 0]", 0, &view, &error));
  OK(zarrplan_array_transform(view, &transform, &error));
  CHECK(zarrplan_array_is_same(view, array));
  FAILS(SHAPE_MISMATCH, zarrplan_array_read(view, NULL, shape, sizeof shape, &error));
  CELLS(view, 8, 5, 4, 1);
  OK(zarrplan_array_with_transform(array, transform, &view, &error));
  CELLS(view, 8, 5, 4, 1);
  OK(zarrplan_array_slice(array, 2, I64(1, 0), I64(1, 2), I64(1, 2), &view, &error));
  CELLS(view, 5, 7);
  const zarrplan_selector first = {.kind = ZARRPLAN_SELECTOR_INDEX, .start = 0};
  OK(zarrplan_array_select(array, 1, &first, 0, &view, &error));
  CELLS(view, 1, 2, 3, 4);
  FAILS(OUT_OF_BOUNDS, zarrplan_array_select_text(array, "0, 4", 0, &view, &error));
  CHECK(error.axis == 1 && error.value == 4 && strstr(error.message, "rain: axis 1: index 4"));

  int8_t batch[8];
  const zarrplan_target targets[] = {{transform, 0, I64(4, 2)}, {transform, 1, I64(4, 2)}};
  OK(zarrplan_array_read_targets(array, "int8", 2, targets, batch, sizeof batch, &error));
  CHECK(!memcmp(batch, "\10\10\5\5\4\4\1\1", 8));
  OK(zarrplan_array_write_targets(array, "int8", 2, targets, batch, sizeof batch, &error));
  zarrplan_transform_free(transform);
}

static void strings(const zarrplan_store *store) {
  zarrplan_array *names, *longer;
  zarrplan_strings *read;
  OK(zarrplan_array_create(store, "g/names", "string", 1, I64(2), NULL, NULL, NULL, &names, &error));
  OK(zarrplan_array_write_strings(names, 2, I64(0, 4, 8), "OsloLima", 8, &error));
  FAILS(INVALID_ARGUMENT, zarrplan_array_write_strings(names, 2, I64(0, 4, 9), "OsloLima", 8, &error));
  OK(zarrplan_array_resize(names, 1, I64(3), &longer, &error));
  OK(zarrplan_array_read_strings(longer, &read, &error));
  strings_are(read, "Oslo Lima ");
  zarrplan_array_free(names), zarrplan_array_free(longer);
}

// A child that has inherited an appender can only free it, and that disturbs nothing.
static void fork_with(zarrplan_appender *appender) {
#ifndef _WIN32
  int status;
  const pid_t child = fork();
  if (child == 0) {
    FAILS(INVALID_ARGUMENT, zarrplan_appender_flush(appender, &error));
    zarrplan_appender_free(appender);
    // Replacing the process spares a leak checker what the parent still holds.
    execlp("true", "true", (char *)NULL);
    _exit(1);
  }
  CHECK(waitpid(child, &status, 0) == child && status == 0);
#else
  (void)appender;
#endif
}

static void copy_and_append(const zarrplan_store *store, const zarrplan_array *source) {
  zarrplan_array *copy;
  zarrplan_appender *appender, *second;
  zarrplan_strings *names;
  OK(zarrplan_array_create_like(store, "copy", source, 2, I64(1, 1), I64(4, 4), &copy, &error));
  OK(zarrplan_array_dimension_names(copy, &names, &error));
  strings_are(names, "y x");
  OK(zarrplan_array_copy(source, copy, 1 << 20, 0, 1, &error));
  OK(zarrplan_appender_create(copy, 0, &appender, &error));
  OK(zarrplan_appender_write(appender, 1, "int64", I64(9, 9, 9, 0), 32, &error));
  fork_with(appender);
  FAILS(EXISTS, zarrplan_appender_create(copy, 0, &second, &error));
  OK(zarrplan_appender_flush(appender, &error));
  zarrplan_appender_free(appender);
  zarrplan_array_free(copy);
  OK(zarrplan_array_open(store, "copy", &copy, &error));
  CELLS(copy, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 0);
}

static void keys_and_nodes(const zarrplan_store *store) {
  zarrplan_strings *arrays, *groups, *got;
  zarrplan_array *array;
  int64_t size;
  OK(zarrplan_store_list(store, "", &arrays, &groups, &error));
  strings_are(arrays, "copy rain"), strings_are(groups, "g");
  FAILS(INVALID_ARGUMENT, zarrplan_array_open(store, "g", &array, &error));
  OK(zarrplan_store_put(store, "g/note", TEXT("a note"), &error));
  OK(zarrplan_store_get(store, "g/note", -4, 4, &got, &size, &error));
  CHECK(size == 6), strings_are(got, "note");
  OK(zarrplan_store_get(store, "g/note", 3, INT64_MAX, &got, NULL, &error));
  strings_are(got, "ote");
  OK(zarrplan_store_delete(store, "g/note", &error));
  FAILS(NOT_FOUND, zarrplan_store_get(store, "g/note", 0, -1, &got, NULL, &error));
  OK(zarrplan_store_keys(store, "g", &got, &error));
  strings_are(got, "g/names/c/0 g/names/zarr.json g/zarr.json");
  OK(zarrplan_store_delete_node(store, "", &error));
  OK(zarrplan_store_keys(store, "", &got, &error));
  strings_are(got, "");
}

static void life(zarrplan_store *store) {
  zarrplan_array *array;
  attributes(store);
  const char *json =
      "{\"zarr_format\": 3, \"shape\": [2, 4], \"data_type\": \"int16\", \"dimension_names\": "
      "[\"y\", \"x\"], \"chunk_grid\": {\"name\": \"regular\", \"configuration\": "
      "{\"chunk_shape\": [2, 3]}}, \"codecs\": [\"bytes\", \"blosc\", \"gzip\", \"zstd\"]}";
  OK(zarrplan_array_create_from_json(store, "rain", json, &array, &error));
  OK(zarrplan_array_write(array, "int64", I64(1, 2, 3, 4, 5, 6, 7, 8), 64, &error));
  FAILS(OVERFLOW, zarrplan_array_write(array, "int64", I64(0, 0, 0, 0, 0, 0, 0, 1 << 15), 64, &error));
  views(array);
  strings(store);
  copy_and_append(store, array);
  keys_and_nodes(store);
  zarrplan_store_free(store), zarrplan_array_free(array);
}

int main(int argc, char **argv) {
  zarrplan_store *store;
  OK(zarrplan_store_memory(&store, &error));
  life(store);

  char folder[4096];
  CHECK(argc > 0 && snprintf(folder, sizeof folder, "%s.zarr", argv[0]) < (int)sizeof folder);
  const zarrplan_setting unknown = {99, 0}, negative = {ZARRPLAN_SETTING_THREADS, -1};
  FAILS(INVALID_ARGUMENT, zarrplan_store_open(folder, 1, &unknown, &store, &error));
  FAILS(INVALID_ARGUMENT, zarrplan_store_open(folder, 1, &negative, &store, &error));
  OK(zarrplan_store_open(folder, 0, NULL, &store, &error));
  life(store);
}
