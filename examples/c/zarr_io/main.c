/* zarr_io: reads and writes a selection of a Zarr v2 or v3 array in a directory.
 * It is a whole host: it gets and puts files and runs codecs, and zarrplan does the rest. */
#include "zarr_io.h"

#include <sys/stat.h>

static const char USAGE[] =
    "usage: zarr_io [--outer] read|write ARRAY_DIR SELECTION FILE\n"
    "  SELECTION  as in NumPy, such as '10:50, ::-3, [4, 1, 7]'; empty selects everything\n"
    "  FILE       the selected cells as raw bytes, in C order and native byte order\n"
    "  --outer    each list selects along its own axis, as with oindex\n";

static bool read_to_file(job *self, const char *file) {
  bytes *cells = &self->request;
  if (!bytes_resize(cells, cells->size)) return fail_in("selection");
  if (!read_steps(self, 0, zarrplan_read_step_count(self->read))) return false;
  FILE *stream = fopen(file, "wb");
  const bool written = stream && fwrite(cells->data, 1, cells->size, stream) == cells->size;
  return (stream && fclose(stream) == 0 && written) || fail_errno() || fail_in(file);
}

static bool load_request(const char *file, size_t size, bytes *out) {
  struct stat status;
  if (stat(file, &status) == 0 && S_ISREG(status.st_mode) && (uintmax_t)status.st_size != size) {
    return fail("wrong size: it has %jd bytes, but the selection needs %zu",
                (intmax_t)status.st_size, size);
  }
  *out = (bytes){0};
  if (!file_read(file, size, out)) return false; /* the size of a pipe shows only by reading it */
  return out->size == size || fail("wrong size: it has %s than the selection's %zu bytes",
                                   out->size < size ? "fewer" : "more", size);
}

static bool write_from_file(job *self, const char *file) {
  zarrplan_extension type;
  if (!load_request(file, self->request.size, &self->request)) return fail_in(file);
  if (!OK(zarrplan_layout_data_type(self->layout, &type, &failure))) return false;
  if (strcmp(type.name, "bool") == 0) { /* TensorStore refuses a chunk with any but 0 and 1 */
    for (size_t i = 0; i < self->request.size; i++) self->request.data[i] = !!self->request.data[i];
  }
  return write_parts(self);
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
  job self;
  const bool ok = job_open(arguments[1], arguments[2], outer, writing, &self) &&
                  (writing ? write_from_file : read_to_file)(&self, arguments[3]);
  if (!ok) fprintf(stderr, "zarr_io: %s\n", failure.message);
  job_close(&self);
  return ok ? 0 : 1;
}
