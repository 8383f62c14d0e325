#define _POSIX_C_SOURCE 200809L
#include "array.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MAX_METADATA_SIZE = 256 << 20 }; /* the library refuses longer text */

static bool find_metadata(const char *directory, path *out, zarrplan_error *error) {
  static const char *const names[] = {"zarr.json", ".zarray"};
  if (!*directory) return fail(error, "the name of the array's directory is empty");
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    if (!path_join(directory, names[i], out, error)) return false;
    if (access(out->text, F_OK) == 0 || errno != ENOENT) return true;
  }
  fail(error, "not a Zarr array: found neither zarr.json nor .zarray");
  return fail_in(error, directory);
}

bool array_open(const char *directory, zarr_array *out, zarrplan_error *error) {
  *out = (zarr_array){.directory = directory};
  path file;
  if (!find_metadata(directory, &file, error)) return false;
  bytes text = {0};
  bool ok =
      file_read(file.text, MAX_METADATA_SIZE, &text, error) &&
      OK(zarrplan_layout_from_json((const char *)text.data, text.size, &out->layout, error)) &&
      OK(zarrplan_layout_grid(out->layout, &out->grid, error));
  out->rank = zarrplan_grid_rank(out->grid);
  ok = ok && OK(zarrplan_layout_chunk_order(out->layout, out->rank, out->chunk_order, error)) &&
       metadata_parse(&text, out->layout, &out->meta, error);
  bytes_free(&text);
  return ok || fail_in(error, file.text);
}

void array_close(zarr_array *array) {
  metadata_free(&array->meta);
  zarrplan_grid_free(array->grid);
  zarrplan_layout_free(array->layout);
}

bool array_select(const zarr_array *array, const char *selection, uint32_t mode, chunk_set *out,
                  zarrplan_error *error) {
  int64_t shape[ZARRPLAN_MAX_RANK];
  zarrplan_transform *whole = NULL, *selected = NULL;
  zarrplan_plan *plan = NULL;
  const size_t length = strlen(selection);
  const bool ok =
      OK(zarrplan_grid_shape(array->grid, array->rank, shape, NULL, error)) &&
      OK(zarrplan_transform_create(array->rank, NULL, shape, &whole, error)) &&
      OK(zarrplan_transform_select_text(whole, selection, length, mode, &selected, error)) &&
      OK(zarrplan_plan_create(selected, array->grid, &plan, error)) &&
      OK(zarrplan_plan_partition(plan, &out->partition, error)) &&
      chunk_set_bind(out, array, error);
  zarrplan_plan_free(plan);
  zarrplan_transform_free(selected);
  zarrplan_transform_free(whole);
  return ok || fail_in(error, "selection");
}

bool chunk_set_bind(chunk_set *set, const zarr_array *array, zarrplan_error *error) {
  const size_t request_rank = zarrplan_partition_request_rank(set->partition);
  return OK(zarrplan_partition_row_count(set->partition, &set->rows, error)) &&
         OK(zarrplan_copier_create(set->partition, array->meta.type.size, array->rank,
                                   array->chunk_order, request_rank, NULL, 0, &set->copier, error));
}

void chunk_set_free(chunk_set *set) {
  zarrplan_copier_free(set->copier);
  zarrplan_partition_free(set->partition);
}

bool array_object_path(const zarr_array *array, const chunk_set *objects, int64_t row, path *out,
                       zarrplan_error *error) {
  int64_t chunk[ZARRPLAN_MAX_RANK];
  path key; /* a key that is cut here is too long for path_join too */
  size_t length;
  return OK(zarrplan_partition_rows(objects->partition, ZARRPLAN_COLUMN_CHUNK, row, 1, chunk,
                                    ZARRPLAN_MAX_RANK, error)) &&
         OK(zarrplan_layout_chunk_key(array->layout, array->rank, chunk, key.text, sizeof key.text,
                                      &length, error)) &&
         path_join(array->directory, key.text, out, error);
}
