#include "zarr_io.h"

#include <unistd.h>

enum { MAX_METADATA_SIZE = 256 << 20 }; /* the library refuses longer text */

static bool find_metadata(const char *directory, char path[PATH_SIZE]) {
  if (!*directory) return fail("the name of the array's directory is empty");
  for (int v2 = 0; v2 <= 1; v2++) {
    if (!path_join(directory, v2 ? ".zarray" : "zarr.json", path)) return false;
    if (access(path, F_OK) == 0 || errno != ENOENT) return true;
  }
  fail("not a Zarr array: found neither zarr.json nor .zarray");
  return fail_in(directory);
}

static bool open_array(job *self, const char *path) {
  bytes text = {0};
  zarrplan_extension type;
  const bool ok =
      file_read(path, MAX_METADATA_SIZE, &text) &&
      OK(zarrplan_layout_from_json((const char *)text.data, text.size, &self->layout, &failure)) &&
      check_codecs(self) && OK(zarrplan_layout_data_type(self->layout, &type, &failure)) &&
      (OK(zarrplan_layout_options(self->layout, &self->options, &failure)) || fail_in(type.name));
  self->options.max_gap = 4096; /* the default suits a network; a disk reads by pages */
  free(text.data);
  return ok || fail_in(path);
}

static bool plan(job *self, const char *text, uint32_t mode, bool writing) {
  zarrplan_transform *whole = NULL, *cells = NULL;
  bool ok = OK(zarrplan_layout_transform(self->layout, &whole, &failure)) &&
            OK(zarrplan_transform_select_text(whole, text, strlen(text), mode, &cells, &failure));
  const zarrplan_options *options = &self->options;
  const zarrplan_target target = {.transform = cells};
  if (ok && writing) {
    ok = OK(zarrplan_write_create(self->layout, options, 1, &target, &self->write, &failure));
    if (ok) self->request.size = zarrplan_write_request_size(self->write);
  } else if (ok) {
    ok = OK(zarrplan_read_create(self->layout, options, 1, &target, &self->read, &failure));
    if (ok) self->request.size = zarrplan_read_request_size(self->read);
  }
  zarrplan_transform_free(cells);
  zarrplan_transform_free(whole);
  return ok || fail_in("selection");
}

bool job_open(const char *directory, const char *selection, bool outer, bool writing, job *out) {
  *out = (job){.directory = directory};
  char path[PATH_SIZE];
  return find_metadata(directory, path) && open_array(out, path) &&
         plan(out, selection, outer ? ZARRPLAN_SELECT_OUTER : ZARRPLAN_SELECT_NUMPY, writing);
}

void job_close(job *self) {
  free(self->request.data);
  zarrplan_write_free(self->write);
  zarrplan_read_free(self->read);
  zarrplan_layout_free(self->layout);
}
