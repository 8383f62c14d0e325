// Planning leaves the host's allocator as it found it.

#include "check.h"

#if defined(__GLIBC__) && !defined(SANITIZED)
#include <malloc.h>

// The mappings that were advised to use huge pages.
static int advised(void) {
  FILE *maps = fopen("/proc/self/smaps", "r");
  CHECK(maps);
  int count = 0;
  for (char line[512]; fgets(line, sizeof line, maps);) {
    count += !strncmp(line, "VmFlags:", 8) && strstr(line, " hg");
  }
  fclose(maps);
  return count;
}

int main(void) {
  enum { POINTS = 1500000, BLOCK = 20 << 20 };
  static int64_t indices[POINTS];
  for (int64_t i = 0; i < POINTS; i++) indices[i] = i * 7919 % 1000003;
  const zarrplan_selector list = {.kind = ZARRPLAN_SELECTOR_ARRAY,
                                  .dtype = ZARRPLAN_DTYPE_INT64,
                                  .data = indices,
                                  .rank = 1,
                                  .shape = I64(POINTS)};
  const int before = advised();
  zarrplan_grid *grid = regular(1, I64(1000003), I64(1000));
  zarrplan_transform *whole = identity(1, I64(1000003)), *points;
  zarrplan_partition *partition;
  zarrplan_column column;
  OK(zarrplan_transform_select(whole, 1, &list, ZARRPLAN_SELECT_NUMPY, &points, &error));
  OK(zarrplan_partition_create(points, grid, &partition, &error));
  OK(zarrplan_partition_column(partition, 0, ZARRPLAN_COLUMN_LOCAL, &column, &error));
  zarrplan_partition_free(partition);
  zarrplan_transform_free(points);
  zarrplan_transform_free(whole);
  zarrplan_grid_free(grid);
  CHECK(advised() == before);

  // Unless its thresholds were raised, glibc maps a block of this size by itself.
  void *volatile block = malloc(BLOCK);
  CHECK(mallinfo2().arena < BLOCK);
  free(block);
}
#else
int main(void) { return SKIPPED; }
#endif
