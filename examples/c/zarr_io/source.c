#define _POSIX_C_SOURCE 200809L
#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* On a local disk only a gap within a sector is free to read. Over a network, allow far more. */
enum { MAX_GAP = 512, MAX_READ = 64 << 20 };

bool source_open(const char *path, source *out, zarrplan_error *error) {
  *out = (source){.file = open(path, O_RDONLY)};
  if (out->file < 0) return errno == ENOENT || fail_errno(error);
  out->present = true;
  struct stat status;
  if (fstat(out->file, &status) != 0) return fail_errno(error);
  out->size = status.st_size;
  return S_ISREG(status.st_mode) || fail(error, "not a regular file");
}

void source_close(source *self) {
  if (self->present) close(self->file);
  self->present = false;
}

source source_borrow(const bytes *data) {
  return (source){.present = true, .memory = data->data, .size = (int64_t)data->size};
}

source source_slice(source whole, int64_t offset, int64_t size) {
  if (offset < 0) return (source){0};
  whole.offset += offset;
  whole.size = size;
  return whole;
}

static bool append_range(int file, int64_t offset, int64_t size, bytes *out,
                         zarrplan_error *error) {
  if (!bytes_reserve(out, (size_t)size, error)) return false;
  for (int64_t done = 0; done < size;) {
    const ssize_t got = pread(file, out->data + out->size, (size_t)(size - done), offset + done);
    if (got < 0) return fail_errno(error);
    if (got == 0) return fail(error, "the file was truncated while it was read");
    out->size += (size_t)got;
    done += got;
  }
  return true;
}

bool source_fetch(source from, bytes *out, zarrplan_error *error) {
  if (!from.memory) return append_range(from.file, from.offset, from.size, out, error);
  *out = (bytes){.data = from.memory + from.offset, .size = (size_t)from.size};
  return true;
}

bool source_prefetch(size_t count, source *parts, bytes *storage, zarrplan_error *error) {
  int64_t *offsets = allocate(count, 6 * sizeof *offsets, error);
  if (!offsets) return false;
  int64_t *sizes = offsets + count, *read_of = sizes + count, *read_offsets = read_of + count,
          *read_sizes = read_offsets + count, *stored_at = read_sizes + count;
  int file = -1;
  for (size_t i = 0; i < count; i++) {
    const bool on_disk = parts[i].present && !parts[i].memory;
    offsets[i] = on_disk ? parts[i].offset : -1;
    sizes[i] = on_disk ? parts[i].size : -1;
    if (on_disk) file = parts[i].file;
  }

  size_t reads = 0;
  bool ok = OK(zarrplan_ranges_coalesce(count, offsets, sizes, MAX_GAP, MAX_READ, read_of,
                                        read_offsets, read_sizes, &reads, error));
  for (size_t r = 0; ok && r < reads; r++) {
    stored_at[r] = (int64_t)storage->size;
    ok = append_range(file, read_offsets[r], read_sizes[r], storage, error);
  }
  for (size_t i = 0; ok && i < count; i++) {
    const int64_t r = read_of[i];
    if (r < 0) continue;
    parts[i].memory = storage->data;
    parts[i].offset = stored_at[r] + (offsets[i] - read_offsets[r]);
  }
  free(offsets);
  return ok;
}
