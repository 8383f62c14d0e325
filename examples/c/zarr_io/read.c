#include "zarr_io.h"

/* Takes a step, and all that follow from it. `held` is what the step before it gave. */
static bool take_step(const job *self, const zarrplan_read *read, int64_t number, object stored,
                      bytes held) {
  zarrplan_step step;
  if (!OK(zarrplan_read_step(read, number, &step, &failure))) return false;
  bytes got = {0};
  bool ok = true;
  if (step.kind == ZARRPLAN_STEP_DECODE) {
    ok = decode(self, step.level, bytes_slice(held, step.offset, step.size), step.result_size,
                &got);
  } else if (stored.file >= 0) {
    ok = OK(zarrplan_read_check_size(read, number, stored.size, &failure)) &&
         object_get(stored, step.offset, step.size, &got);
  }
  zarrplan_read *next = NULL;
  ok = ok && OK(zarrplan_read_advance(read, number, got.data, got.data ? (int64_t)got.size : -1,
                                      self->request.data, self->request.size, &next, &failure));
  for (int64_t i = 0; ok && next && i < zarrplan_read_step_count(next); i++) {
    ok = take_step(self, next, i, stored, got);
  }
  zarrplan_read_free(next);
  free(got.data);
  return ok;
}

bool read_steps(const job *self, int64_t first, int64_t end) {
  for (int64_t number = first; number < end; number++) {
    char key[PATH_SIZE], path[PATH_SIZE];
    if (!OK(zarrplan_read_key(self->read, number, key, sizeof key, NULL, &failure)) ||
        !path_join(self->directory, key, path)) {
      return false;
    }
    object stored; /* opened once, so that all its steps see one version of it */
    const bool ok = object_open(path, &stored) &&
                    take_step(self, self->read, number, stored, (bytes){0});
    object_close(stored);
    if (!ok) return fail_in(failure.status ? self->directory : path); /* the library names keys */
  }
  return true;
}
