// A copy touches the row's cells and no other byte. Whole buffers, with their gaps and the guard
// bytes around them, are compared with the result of copying cell by cell.

#include "check.h"

// Wide enough for the vector kernels, with chunks that the array's edge cuts on both axes.
static const int64_t shape[] = {37, 72}, chunks[] = {34, 67};

struct layout {
  int64_t item, strides[2];
  bool transposed, clipped;
  // Guard bytes on each side of a buffer. With none, valgrind also sees stray reads.
  size_t guard;
};

// What the library is given, and what it should make of it.
struct buffer {
  unsigned char *found, *wanted;
  size_t size, guard;
};

static struct buffer noise(size_t size, size_t guard, uint64_t seed) {
  const size_t whole = size + 2 * guard;
  unsigned char *found = untouched_block(whole), *wanted = untouched_block(whole);
  for (size_t i = 0; i < whole; i++) found[i] = (unsigned char)(scrambled(seed + i) >> 20);
  memcpy(wanted, found, whole);
  return (struct buffer){found + guard, wanted + guard, size, guard};
}

static void compare_and_free(struct buffer b) {
  CHECK(!memcmp(b.found - b.guard, b.wanted - b.guard, b.size + 2 * b.guard));
  free(b.found - b.guard);
  free(b.wanted - b.guard);
}

enum operation { GATHER, SCATTER, FILL, PAD };

// `cells` holds the storage coordinates of each cell of the request, in C order.
static void try_row(const zarrplan_partition *partition, const zarrplan_copier *copier, int64_t row,
                    const int64_t *cells, struct layout layout, enum operation operation) {
  int64_t start[2], data[2], extents[2];
  OK(zarrplan_partition_rows(partition, ZARRPLAN_COLUMN_CHUNK_START, row, 1, start, 2, &error));
  OK(zarrplan_partition_rows(partition, ZARRPLAN_COLUMN_CHUNK_EXTENT, row, 1, data, 2, &error));
  OK(zarrplan_partition_domain(partition, 2, NULL, extents, &error));
  const int64_t *held = layout.clipped ? data : chunks, item = layout.item, *steps = layout.strides;
  const int64_t down = layout.transposed ? item : item * held[1];
  const int64_t across = layout.transposed ? item * held[0] : item;
  int64_t first = 0, span = item;
  for (int a = 0; a < 2; a++) {
    span += (extents[a] - 1) * llabs(steps[a]);
    if (steps[a] < 0) first -= (extents[a] - 1) * steps[a];
  }
  size_t chunk_size;
  OK(zarrplan_copier_chunk_size(copier, row, &chunk_size, &error));
  CHECK(chunk_size == (size_t)(held[0] * held[1] * item));
  CHECK(zarrplan_copier_request_size(copier) == (size_t)span);
  const struct buffer c = noise(chunk_size, layout.guard, 0);
  const struct buffer r = noise((size_t)span, layout.guard, 1 << 24);
  const struct buffer v = noise((size_t)item, layout.guard, 1 << 25);

  for (int64_t i = 0; i < extents[0] * extents[1]; i++) {
    const int64_t y = cells[2 * i] - start[0], x = cells[2 * i + 1] - start[1];
    if (y < 0 || y >= data[0] || x < 0 || x >= data[1]) continue;
    unsigned char *stored = c.wanted + y * down + x * across;
    const int64_t offset = first + i / extents[1] * steps[0] + i % extents[1] * steps[1];
    unsigned char *asked = r.wanted + offset;
    if (operation == GATHER) memcpy(asked, stored, v.size);
    if (operation == SCATTER) memcpy(stored, asked, v.size);
    if (operation == FILL) memcpy(asked, v.wanted, v.size);
  }
  for (int64_t i = 0; operation == PAD && i < held[0] * held[1]; i++) {
    const int64_t y = i / held[1], x = i % held[1];
    if (y >= data[0] || x >= data[1]) memcpy(c.wanted + y * down + x * across, v.wanted, v.size);
  }

  OK(operation == GATHER
         ? zarrplan_copier_gather(copier, row, c.found, c.size, r.found, r.size, &error)
     : operation == SCATTER
         ? zarrplan_copier_scatter(copier, row, c.found, c.size, r.found, r.size, &error)
     : operation == FILL ? zarrplan_copier_fill(copier, row, v.found, r.found, r.size, &error)
                         : zarrplan_copier_pad(copier, row, v.found, c.found, c.size, &error));
  compare_and_free(c);
  compare_and_free(r);
  compare_and_free(v);
}

static void try_selection(const char *text) {
  zarrplan_transform *view = selected(2, shape, text);
  zarrplan_partition *partition = partitioned(2, shape, chunks, text);
  static int64_t points[37 * 72][2], cells[37 * 72][2], turn;
  int64_t extents[2];
  OK(zarrplan_transform_domain(view, 2, NULL, extents, &error));
  const int64_t count = extents[0] * extents[1], items[] = {1, 2, 3, 4, 8, 12, 16, 40};
  for (int64_t i = 0; i < count; i++) points[i][0] = i / extents[1], points[i][1] = i % extents[1];
  OK(zarrplan_transform_apply(view, (size_t)count, 2, *points, 2, *cells, &error));

  for (size_t n = 0; n < COUNT(items) * 3 * 8; n++) {
    if (++turn % by_effort(61, 5, 1)) continue;
    const int64_t item = items[n / 24], line = item * extents[1];
    // C order; Fortran order; backwards, with gaps between items and between lines.
    const int64_t strides[][2] = {
        {line, item}, {item, item * extents[0]}, {-2 * line - 5, -2 * item}};
    const int64_t *steps = strides[n / 8 % 3];
    const struct layout layout = {item, {steps[0], steps[1]}, n & 1, n & 2, n & 4 ? 67 : 0};
    CONTEXT("%s, layout %zu", text, n);
    zarrplan_copier *copier;
    OK(zarrplan_copier_create(partition, (size_t)item, 2, layout.transposed ? I64(1, 0) : NULL, 2,
                              steps, layout.clipped ? ZARRPLAN_COPY_CLIPPED_CHUNKS : 0, &copier,
                              &error));
    for (int64_t row = 0; row < rows_of(partition); row++) {
      for (enum operation o = GATHER; o <= PAD; o++) {
        try_row(partition, copier, row, *cells, layout, o);
      }
    }
    zarrplan_copier_free(copier);
  }
  zarrplan_partition_free(partition);
  zarrplan_transform_free(view);
}

int main(void) {
  const char *texts[] = {
      "",
      "1:-1, 3:-2",
      "::3, ::2",
      "1::2, ::3",
      "::-1, ::-1",
      "33, None, ::-4",
      "[33, 0, 36, 33, 5], :",
      "::2, [66, 0, 71, 66, 1, 2, 3]",
      "[[33], [0], [35], [33]], [[66, 67, 0, 66]]",
      "[[33, 0, 36], [33, 34, 2]], [[66, 0, 71], [66, 3, 67]]",
  };
  for (size_t t = 0; t < COUNT(texts); t++) try_selection(texts[t]);
}
