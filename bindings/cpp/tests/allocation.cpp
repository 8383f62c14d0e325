#include "check.hpp"

TEST(iterating_rows_allocates_nothing) {
  const Partition partition = partition_of(Grid({40, 9, 7}, {4, 4, 7}), "3:, ::2");
  const Copier<char> copier(partition);
  const std::vector<char> chunk(4 * 4 * 7, 1);
  std::vector<char> request(copier.request_size());
  Index cells = 0;
  const std::size_t before = allocations();
  for (const InlineRow row : partition.rows()) {
    const PerAxis extent = row.extent();
    cells += extent[0] * extent[1] * extent[2];
    const bool sound = row.chunk_start()[0] == 4 * row.chunk()[0] && row.origin()[2] == 0 &&
                       row.codec_extent() == Indices{4, 4, 7} && row.chunk_extent()[2] == 7 &&
                       row.local_start()[1] == 0 && row.coverage() != Coverage::repeated;
    CHECK(sound);
    copier.gather(row, chunk, request);
  }
  CHECK(allocations() == before);
  CHECK(cells == 37 * 5 * 7 && std::count(request.begin(), request.end(), 1) == cells);
  // A Row's columns are vectors, which shows that allocations are counted.
  const Row row = partition.rows()[4];
  CHECK(InlineRow(row).chunk() == row.chunk() && allocations() > before);
}
