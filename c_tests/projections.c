// The projections of a partition name each request cell once, and its place in its chunk.

#include "check.h"

static const int64_t shape[] = {25, 20}, chunks[] = {10, 8};

static int64_t cell_count(const zarrplan_transform *transform, int64_t extents[2]) {
  extents[1] = 1;
  size_t rank = zarrplan_transform_request_rank(transform);
  CHECK(rank == 1 || rank == 2);
  OK(zarrplan_transform_domain(transform, rank, NULL, extents, &error));
  return extents[0] * extents[1];
}

static void apply(const zarrplan_transform *transform, const int64_t *point, int64_t *out) {
  OK(zarrplan_transform_apply(transform, 1, zarrplan_transform_request_rank(transform), point,
                              zarrplan_transform_storage_rank(transform), out, &error));
}

// Returns the number of the projection's cells, none of which may be `seen` already.
static int64_t visit(const zarrplan_projection *projection, const zarrplan_transform *view,
                     bool seen[25][20]) {
  int64_t chunk[2], start[2], data[2], codec[2], extents[2];
  OK(zarrplan_projection_chunk(projection, 2, chunk, start, data, codec, &error));
  VALUES(start, 10 * chunk[0], 8 * chunk[1]);
  VALUES(data, chunk[0] < 2 ? 10 : 5, chunk[1] < 2 ? 8 : 4);
  VALUES(codec, 10, 8);

  zarrplan_transform *local, *request;
  OK(zarrplan_projection_transforms(projection, &local, &request, &error));
  const int64_t cells = cell_count(local, extents);
  for (int64_t i = 0; i < cells; i++) {
    int64_t cell[] = {i / extents[1], i % extents[1]}, inside[2], at[2] = {0, 0}, stored[2];
    apply(local, cell, inside);
    apply(request, cell, at);
    apply(view, at, stored);
    VALUES(stored, start[0] + inside[0], start[1] + inside[1]);
    CHECK(inside[0] >= 0 && inside[0] < data[0] && inside[1] >= 0 && inside[1] < data[1]);
    CHECK(!seen[at[0]][at[1]]);
    seen[at[0]][at[1]] = true;
  }
  zarrplan_transform_free(local);
  zarrplan_transform_free(request);
  return cells;
}

// `coverages` has a digit for each row.
static void tile(const char *text, const char *coverages) {
  CONTEXT("%s", text);
  zarrplan_transform *view = selected(2, shape, text);
  zarrplan_partition *partition = partitioned(2, shape, chunks, text);
  zarrplan_projection *projection;
  bool seen[25][20] = {{false}};
  int64_t cells = 0, extents[2], rows = (int64_t)strlen(coverages);
  for (int64_t row = 0; row < rows; row++) {
    uint8_t coverage;
    OK(zarrplan_partition_projection(partition, row, &projection, &error));
    OK(zarrplan_projection_coverage(projection, &coverage, &error));
    CHECK(coverage == coverages[row] - '0');
    cells += visit(projection, view, seen);
    zarrplan_projection_free(projection);
  }
  CHECK(cells == cell_count(view, extents));
  FAILS(OUT_OF_BOUNDS, zarrplan_partition_projection(partition, rows, &projection, &error));
  zarrplan_partition_free(partition);
  zarrplan_transform_free(view);
}

int main(void) {
  tile("18:, 14:", "0001");
  tile("::-7, 3", "000");
  tile("[20, 24, 22, 3, 21, 23, 22], 16:", "02");
  tile("[[21, 3], [4, 22]], [[17, 9], [10, 16]]", "00");
}
