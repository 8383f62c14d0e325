#include "zarr_io.h"

static bool rewrite(const job *self, const zarrplan_write *write, int64_t number, bytes source,
                    bytes *out);

/* Joins what the library says that the new shard is made of. */
static bool assemble(const zarrplan_write *inner, size_t count, const bytes *bodies,
                     const int64_t *sizes, bytes old, size_t index_size, bytes *out) {
  size_t length = index_size / 16 + 2;
  const bytes index = {allocate(index_size, 1), index_size};
  zarrplan_segment *segments = allocate(length, sizeof *segments);
  bool ok = index.data && segments &&
            OK(zarrplan_write_assemble(inner, count, sizes, index.data, index.size, segments,
                                       length, &length, &failure));
  uint64_t total = 0;
  for (size_t i = 0; ok && i < length; i++) total += segments[i].size;
  ok = ok && bytes_resize(out, total);
  for (size_t i = 0, at = 0; ok && i < length; at += segments[i++].size) {
    const int64_t source = segments[i].source;
    const bytes from = source >= 0 ? bodies[source] : source == ZARRPLAN_SEGMENT_OLD ? old : index;
    memcpy(out->data + at, from.data + segments[i].offset, segments[i].size);
  }
  free(segments);
  free(index.data);
  return ok;
}

/* Replaces the decoded `shard`. Inner chunks that the write leaves alone are never decoded. */
static bool change_shard(const job *self, const zarrplan_write *write, int64_t number,
                         zarrplan_part part, bytes *shard) {
  const bytes old = *shard;
  const int64_t size = old.data ? (int64_t)old.size : -1;
  if (old.data && size < part.index_size) return fail("truncated shard: it cannot hold its index");
  const int64_t index_at = part.index_offset < 0 ? size + part.index_offset : 0;
  const bytes index = old.data ? bytes_slice(old, index_at, part.index_size) : old;
  zarrplan_write *inner;
  if (!OK(zarrplan_write_open(write, number, index.data, index.size, size, &inner, &failure))) {
    return false;
  }
  const size_t count = (size_t)zarrplan_write_part_count(inner);
  bytes *bodies = allocate(count, sizeof *bodies);
  int64_t *sizes = allocate(count, sizeof *sizes);
  bool ok = bodies && sizes;
  for (size_t i = 0; ok && i < count; i++) {
    ok = rewrite(self, inner, (int64_t)i, old, &bodies[i]);
    sizes[i] = (int64_t)bodies[i].size;
  }
  *shard = (bytes){0};
  ok = ok && assemble(inner, count, bodies, sizes, old, (size_t)part.index_size, shard);
  for (size_t i = 0; bodies && i < count; i++) free(bodies[i].data);
  free(bodies);
  free(sizes);
  free(old.data);
  zarrplan_write_free(inner);
  return ok;
}

/* Gives a part's new encoded bytes. `source` is its stored object, or the shard that it is in. */
static bool rewrite(const job *self, const zarrplan_write *write, int64_t number, bytes source,
                    bytes *out) {
  zarrplan_part part;
  if (!OK(zarrplan_write_part(write, number, &part, &failure))) return false;
  const bool is_shard = part.kind == ZARRPLAN_PART_SHARD, has_old = part.needs_old && source.data;
  if (has_old && part.level > 0) source = bytes_slice(source, part.offset, part.size);
  bool ok = !has_old || decode(self, part.level, source, is_shard ? -1 : part.chunk_size, out);
  if (is_shard) {
    ok = ok && change_shard(self, write, number, part, out);
  } else {
    /* A chunk of fill values is stored too, so that a write never deletes. */
    ok = ok && bytes_resize(out, part.chunk_size) &&
         OK(zarrplan_write_chunk(write, number, has_old, out->data, out->size, self->request.data,
                                 self->request.size, NULL, &failure));
  }
  return ok && encode(self, part.level, out);
}

static bool stage_object(const job *self, int64_t number) {
  zarrplan_part part;
  char key[PATH_SIZE], path[PATH_SIZE];
  if (!OK(zarrplan_write_part(self->write, number, &part, &failure)) ||
      !OK(zarrplan_write_key(self->write, number, key, sizeof key, NULL, &failure)) ||
      !path_join(self->directory, key, path)) {
    return false;
  }
  object stored = {.file = -1};
  bytes old = {0}, new = {0};
  const bool ok = (!part.needs_old || object_open(path, &stored)) &&
                  object_get(stored, 0, -1, &old) &&
                  rewrite(self, self->write, number, old, &new) && staging_put(path, new);
  object_close(stored);
  free(old.data);
  free(new.data);
  return ok || fail_in(failure.status ? self->directory : path); /* the library names keys */
}

bool write_parts(const job *self) {
  staging_begin();
  for (int64_t i = 0; i < zarrplan_write_part_count(self->write); i++) {
    if (!stage_object(self, i)) return staging_end(false);
  }
  return staging_end(true);
}
