/* zarr_io: reads and writes a selection of a Zarr v2 or v3 array, as a file of raw cells.
 *
 * A write is rehearsed first, through a store of our own whose objects go to a scratch file. So a
 * damaged chunk, a bad codec or a full disk stops it while the array is still unchanged.
 */
#define _POSIX_C_SOURCE 200809L
#define _FILE_OFFSET_BITS 64
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zarrplan.h>

static const char USAGE[] =
    "usage: zarr_io [--outer] read|write ARRAY_DIR SELECTION FILE\n"
    "  SELECTION  as in NumPy, such as '10:50, ::-3, [4, 1, 7]'; empty selects everything\n"
    "  FILE       the selected cells as raw bytes, in C order and native byte order\n"
    "  --outer    each list selects along its own axis, as with oindex\n";

/* What is here lives until the program ends. */
static struct {
  zarrplan_store *store, *rehearsal, *rehearsal_as_set;
  zarrplan_array *array, *view, *rehearsed, *rehearsed_view;
  zarrplan_layout *layout;
  zarrplan_transform *selected;
  FILE *scratch;
  char *cells;
} the;
static zarrplan_error error;

#define FAIL(...) (fprintf(stderr, "zarr_io: " __VA_ARGS__), fputc('\n', stderr), exit(1))
#define TRY(call, ...) (zarrplan_##call(__VA_ARGS__, &error) ? FAIL("%s", error.message) : (void)0)

static zarrplan_status get(void *context, void *call, const char *key, int64_t offset, int64_t size,
                           zarrplan_reply *reply, zarrplan_error *failure) {
  (void)context, (void)call;
  zarrplan_strings *got;
  int64_t whole;
  zarrplan_status status = zarrplan_store_get(the.store, key, offset, size, &got, &whole, failure);
  if (status) return status;
  status = zarrplan_reply_bytes(reply, zarrplan_strings_data(got), zarrplan_strings_offsets(got)[1]);
  zarrplan_strings_free(got);
  return status ? status : zarrplan_reply_object(reply, whole, NULL);
}

static zarrplan_status put(void *directory, void *call, const char *key, const void *bytes,
                           size_t size, zarrplan_error *failure) {
  (void)call;
  char path[8192];
  struct stat old;
  snprintf(path, sizeof path, "%s/%s", (const char *)directory, key);
  const bool is_vacant = stat(path, &old) != 0;
  if (!is_vacant) errno = S_ISDIR(old.st_mode) ? EISDIR : ENOENT;
  if (errno == ENOENT && fwrite(bytes, 1, size, the.scratch) == size && fflush(the.scratch) == 0) {
    return ZARRPLAN_OK;
  }
  snprintf(failure->message, sizeof failure->message, "%s", strerror(errno));
  return ZARRPLAN_ERROR_IO;
}

static zarrplan_status keep(void *context, void *call, const char *key, zarrplan_error *failure) {
  return (void)context, (void)call, (void)key, (void)failure, ZARRPLAN_OK;
}

/* Chunks of the fill value are stored too, so that a write never deletes. */
static const zarrplan_setting SETTING = {ZARRPLAN_SETTING_STORE_FILL, 1};

static void write_cells(char *directory, const char *data_type, size_t size) {
  char name[8192];
  snprintf(name, sizeof name, "%s/.zarr_io-XXXXXX", directory);
  const int file = mkstemp(name);
  if (file < 0 || unlink(name) != 0 || !(the.scratch = fdopen(file, "wb"))) {
    FAIL("%s: %s", directory, strerror(errno));
  }
  signal(SIGXFSZ, SIG_IGN); /* A limit on file size becomes an ordinary error. */
  const zarrplan_host_store host = {.get = get, .put = put, .remove = keep, .context = directory};
  TRY(store_from_host, directory, &host, &the.rehearsal);
  TRY(store_with_settings, the.rehearsal, 1, &SETTING, &the.rehearsal_as_set);
  TRY(array_from_layout, the.rehearsal_as_set, "", the.layout, NULL, &the.rehearsed);
  TRY(array_with_transform, the.rehearsed, the.selected, &the.rehearsed_view);
  TRY(array_write, the.rehearsed_view, data_type, the.cells, size);
  fclose(the.scratch);

  signal(SIGINT, SIG_IGN), signal(SIGTERM, SIG_IGN); /* Once begun, the real write is finished. */
  TRY(array_write, the.view, data_type, the.cells, size);
}

static size_t selection_size(const char *data_type) {
  zarrplan_options options;
  if (zarrplan_layout_options(the.layout, &options, &error)) {
    FAIL("%s is no type of a fixed size: %s", data_type, error.message);
  }
  int64_t shape[ZARRPLAN_MAX_RANK];
  size_t rank = zarrplan_array_rank(the.view), size = options.item_size;
  TRY(array_shape, the.view, rank, shape);
  for (size_t axis = 0; axis < rank; axis++) {
    size = shape[axis] && size > (SIZE_MAX - 1) / shape[axis] ? SIZE_MAX - 1 : size * shape[axis];
  }
  return size;
}

int main(int argc, char **argv) {
  /* getopt would take the selection "-1" for an option. */
  const bool outer = argc > 1 && strcmp(argv[1], "--outer") == 0;
  char **arguments = argv + 1 + outer;
  const char *verb = argc == 5 + outer ? arguments[0] : "";
  const bool writing = strcmp(verb, "write") == 0;
  if (!writing && strcmp(verb, "read") != 0) return fputs(USAGE, stderr), 2;

  zarrplan_extension type;
  TRY(store_open, arguments[1], 1, &SETTING, &the.store);
  TRY(array_open, the.store, "", &the.array);
  TRY(array_select_text, the.array, arguments[2], outer ? ZARRPLAN_SELECT_OUTER : 0, &the.view);
  TRY(array_layout, the.view, &the.layout);
  TRY(array_transform, the.view, &the.selected);
  TRY(layout_data_type, the.layout, &type);
  const size_t size = selection_size(type.name);
  if (size > PTRDIFF_MAX || !(the.cells = malloc(size + 1))) FAIL("the selection is too large");

  if (!writing) TRY(array_read, the.view, NULL, the.cells, size);
  FILE *file = fopen(arguments[3], writing ? "rb" : "wb");
  size_t moved = 0;
  if (file) moved = writing ? fread(the.cells, 1, size + 1, file) : fwrite(the.cells, 1, size, file);
  if (file && moved > size && fseeko(file, 0, SEEK_END) == 0) moved = ftello(file);
  if (!file || ferror(file) || fclose(file) != 0) FAIL("%s: %s", arguments[3], strerror(errno));
  if (moved != size) {
    FAIL("%s: wrong size: %zu bytes came, but the selection needs %zu", arguments[3], moved, size);
  }
  /* Naming the type makes every bool 0 or 1, as TensorStore needs. */
  if (writing) write_cells(arguments[1], type.name, size);
}
