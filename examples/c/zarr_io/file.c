#include "file.h"

bool path_join(const char *directory, const char *name, path *out, zarrplan_error *error) {
  const int length = snprintf(out->text, sizeof out->text, "%s/%s", directory, name);
  return (size_t)length < sizeof out->text || fail(error, "the path of %s is too long", name);
}

bool file_read(const char *name, size_t limit, bytes *out, zarrplan_error *error) {
  FILE *stream = fopen(name, "rb");
  if (!stream) return fail_errno(error);
  bool ok = true;
  while (ok && !feof(stream) && out->size <= limit) {
    ok = bytes_reserve(out, BUFSIZ, error);
    if (ok) out->size += fread(out->data + out->size, 1, out->capacity - out->size, stream);
    if (ferror(stream)) ok = fail_errno(error);
  }
  fclose(stream);
  return ok;
}

bool file_write(FILE *stream, const bytes *data, zarrplan_error *error) {
  if (!stream) return fail_errno(error);
  const bool written = fwrite(data->data, 1, data->size, stream) == data->size || fail_errno(error);
  return (fclose(stream) == 0 || fail_errno(error)) && written;
}
