#include "zarr_io.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_join(const char *directory, const char *name, char path[PATH_SIZE]) {
  return snprintf(path, PATH_SIZE, "%s/%s", directory, name) < PATH_SIZE ||
         fail("the path of %s is too long", name);
}

bool object_open(const char *path, object *out) {
  *out = (object){.file = open(path, O_RDONLY | O_NONBLOCK)}; /* or a FIFO would wait forever */
  if (out->file < 0) return errno == ENOENT || fail_errno();
  struct stat status;
  if (fstat(out->file, &status) != 0) return fail_errno();
  out->size = status.st_size;
  return S_ISREG(status.st_mode) || fail("not a regular file");
}

void object_close(object stored) {
  if (stored.file >= 0) close(stored.file);
}

/* Takes a range as a step gives it. A damaged index may name any, so it is cut to the file. */
bool object_get(object stored, int64_t offset, int64_t size, bytes *out) {
  if (stored.file < 0) return true;
  if (offset < 0) offset = stored.size + offset > 0 ? stored.size + offset : 0;
  const int64_t left = offset < stored.size ? stored.size - offset : 0;
  if (!bytes_resize(out, size < 0 || size > left ? left : size)) return false;
  for (size_t at = 0; at < out->size;) {
    const ssize_t got = pread(stored.file, out->data + at, out->size - at, offset + (int64_t)at);
    if (got <= 0) return got ? fail_errno() : fail("the file was truncated while it was read");
    at += (size_t)got;
  }
  return true;
}

/* Reads a file or pipe to its end, or until `out` holds more than `limit` bytes. */
bool file_read(const char *path, size_t limit, bytes *out) {
  FILE *stream = fopen(path, "rb");
  if (!stream) return fail_errno();
  bool ok = true;
  while (ok && !feof(stream) && out->size <= limit) {
    const size_t held = out->size, room = BUFSIZ + held / 2;
    ok = bytes_resize(out, (uint64_t)held + room);
    if (ok) out->size = held + fread(out->data + held, 1, room, stream);
    if (ferror(stream)) ok = fail_errno();
  }
  fclose(stream);
  return ok;
}
