/* zarr_io: reads and writes a selection of a Zarr v2 or v3 array in a directory.
 *
 * zarrplan says which objects, slots and cells are meant, and moves the cells. The program adds
 * what belongs to a host: files, compression and data types. Start with read.c and write.c.
 */
#define _POSIX_C_SOURCE 200809L

#include <string.h>
#include <sys/stat.h>

#include "read.h"
#include "write.h"

static const char USAGE[] =
    "usage: zarr_io [--outer] read|write ARRAY_DIR SELECTION FILE\n"
    "  SELECTION  as in NumPy, such as '10:50, ::-3, [4, 1, 7]'; empty selects everything\n"
    "  FILE       the selected cells as raw bytes, in C order and native byte order\n"
    "  --outer    each list selects along its own axis, as with oindex\n";

static bool read_to_file(const zarr_array *array, const chunk_set *objects, const char *file,
                         zarrplan_error *error) {
  const size_t size = zarrplan_copier_request_size(objects->copier);
  bytes request = {0};
  bool ok = bytes_extend(&request, size, error) && read_selection(array, objects, &request, error);
  if (ok) {
    dtype_convert(&array->meta.type, &request);
    ok = file_write(fopen(file, "wb"), &request, error) || fail_in(error, file);
  }
  bytes_free(&request);
  return ok;
}

static bool load_request(const char *file, size_t size, bytes *out, zarrplan_error *error) {
  struct stat status;
  bool ok;
  if (stat(file, &status) == 0 && S_ISREG(status.st_mode) && (uintmax_t)status.st_size != size) {
    ok = fail(error, "wrong size: it has %jd bytes, but the selection needs %zu",
              (intmax_t)status.st_size, size);
  } else {
    /* The size of a pipe shows only by reading it. */
    ok = file_read(file, size, out, error) &&
         (out->size == size || fail(error, "wrong size: it has %s than the selection's %zu bytes",
                                    out->size < size ? "fewer" : "more", size));
  }
  return ok || fail_in(error, file);
}

static bool write_from_file(const zarr_array *array, const chunk_set *objects, const char *file,
                            zarrplan_error *error) {
  bytes request = {0};
  bool ok = load_request(file, zarrplan_copier_request_size(objects->copier), &request, error);
  if (ok) {
    dtype_convert(&array->meta.type, &request);
    ok = write_selection(array, objects, &request, error);
  }
  bytes_free(&request);
  return ok;
}

int main(int argc, char **argv) {
  /* Not getopt, which would take the selection "-1" for an option. */
  const bool outer = argc > 1 && strcmp(argv[1], "--outer") == 0;
  char **arguments = argv + 1 + outer;
  const char *verb = argc == 5 + outer ? arguments[0] : "";
  const bool writing = strcmp(verb, "write") == 0;
  if (!writing && strcmp(verb, "read") != 0) {
    fputs(USAGE, stderr);
    return 2;
  }
  const char *directory = arguments[1], *selection = arguments[2], *file = arguments[3];
  const uint32_t mode = outer ? ZARRPLAN_SELECT_OUTER : ZARRPLAN_SELECT_NUMPY;

  zarrplan_error error = {0};
  zarr_array array;
  chunk_set objects = {0};
  const bool ok = array_open(directory, &array, &error) &&
                  array_select(&array, selection, mode, &objects, &error) &&
                  (writing ? write_from_file : read_to_file)(&array, &objects, file, &error);
  if (!ok) fprintf(stderr, "zarr_io: %s\n", error.message);
  chunk_set_free(&objects);
  array_close(&array);
  return ok ? 0 : 1;
}
