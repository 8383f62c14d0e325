#include "check.hpp"

static Partition select(std::string_view text) { return partition_of(Grid({10, 9}, {4, 4}), text); }

TEST(strided_table) {
  const Table table = select("9:0:-2, 5").tables().at(0);
  CHECK(table.kind() == TableKind::strided && table.row_count() == 3);
  CHECK(values(table.storage_axes()) == Values{0} && values(table.request_axes()) == Values{0});
  CHECK(values(table.offsets()) == Values{9} && values(table.strides()) == Values{-2});
  CHECK(values(table.request_shape()) == Values{5});
  CHECK(values(table.chunk()) == Values{0, 1, 2});
  CHECK(values(table.chunk_start()) == Values{0, 4, 8});
  CHECK(values(table.chunk_extent()) == Values{4, 4, 2});
  CHECK(values(table.codec_extent()) == Values{4, 4, 4});
  CHECK(values(table.local_start()) == Values{3, 3, 1});
  CHECK(values(table.extent()) == Values{2, 2, 1});
  CHECK(values(table.origin()) == Values{3, 1, 0});
  CHECK_THROWS(invalid_argument, table.pointer());
  CHECK(select("9:0:-2, 5").tables().at(1).request_axes().empty());
}

TEST(indexed_table) {
  const Table table = select("[9, 1, 8, 1]").tables().at(0);
  CHECK(table.kind() == TableKind::indexed);
  CHECK(values(table.pointer()) == Values{0, 2, 4});
  CHECK(values(table.index()) == Values{1, 1, 9, 8});
  CHECK(values(table.local()) == Values{1, 1, 1, 0});
  CHECK(values(table.positions()) == Values{1, 3, 0, 2});
  CHECK(values(table.full()) == Values{0, 1});
  CHECK(table.local().data() == table.local().data());
}

TEST(joint_table) {
  const Table table = select("[[9, 9], [1, 1]], [[2, 7]]").tables().at(0);
  CHECK(table.kind() == TableKind::joint);
  const Column<> chunk = table.chunk();
  CHECK(chunk.length() == 4 && chunk.width() == 2 && chunk.size() == 8);
  CHECK(chunk(2, 0) == 2 && chunk.at(3, 1) == 1 && chunk[3] == 1);
  CHECK(values(table.block_coordinates()) == Values{1, 0, 1, 1, 0, 0, 0, 1});
  CHECK(values(table.index().slice(1, 3)) == Values{1, 7, 9, 2});
  CHECK(chunk.slice(4, 4).empty());
  CHECK_THROWS(out_of_bounds, chunk.at(4));
  CHECK_THROWS(out_of_bounds, chunk.at(0, 2));
  CHECK_THROWS(out_of_bounds, chunk.slice(1, 5));
  CHECK_THROWS(out_of_bounds, chunk.slice(-1, 2));
  CHECK_THROWS(out_of_bounds, chunk.slice(2, 1));
}

TEST(rows_one_by_one_and_at_once) {
  const Rows rows = Partition::from_slice(Grid({10, 9}, {4, 4}), {3, 4}, {5, 5}).rows();
  Values chunks, numbers;
  for (const Row& row : rows) {
    for (const Index coordinate : row.chunk()) chunks.push_back(coordinate);
    numbers.push_back(row.number());
  }
  CHECK(numbers == Values{0, 1, 2, 3});
  CHECK(chunks == Values{0, 1, 0, 2, 1, 1, 1, 2} && values(rows.chunk()) == chunks);
  CHECK(rows[1].local_start() == Values{3, 0} && rows[1].extent() == Values{1, 1});
  CHECK(rows[1].origin() == Values{0, 4});
  CHECK(values(rows.slice(1, 4).slice(1, 3).chunk_start()) == Values{4, 4, 4, 8});
  CHECK(rows.slice(2, 4)[1].number() == 3 && rows.slice(2, 4).begin()->number() == 2);
  CHECK(std::count_if(rows.begin(), rows.end(),
                      [](const Row& row) { return row.coverage() == Coverage::full; }) == 2);
  CHECK_THROWS(out_of_bounds, rows[4]);
  CHECK_THROWS(out_of_bounds, rows[-1]);
  CHECK_THROWS(out_of_bounds, rows.slice(0, 5));
}

TEST(coverage) {
  const std::vector expected{Coverage::partial, Coverage::full, Coverage::repeated};
  const Rows rows = select("[0, 4, 5, 6, 7, 8, 9, 9], :4").rows();
  CHECK(rows.coverage() == expected);
  CHECK(rows.slice(2, 3).coverage() == std::vector{Coverage::repeated});
}

TEST(empty_requests_and_rank_zero) {
  const Partition nothing = select("3:3");
  CHECK(nothing.request_shape() == Values{0, 9} && nothing.storage_rank() == 2);
  CHECK(nothing.tables().empty() && nothing.rows().empty());
  CHECK(nothing.rows().begin() == nothing.rows().end());
  CHECK(nothing.rows().chunk().empty() && nothing.rows().coverage().empty());
  const Rows scalar = partition_of(Grid({}, {}), "").rows();
  CHECK(scalar.size() == 1 && scalar[0].chunk().empty() && scalar.chunk().length() == 1);
}

TEST(huge_partitions) {
  const Grid grid({Index{1} << 31, Index{1} << 31}, {1, 1});
  const Rows rows = partition_of(grid, "").rows();
  CHECK(rows[rows.size() - 1].chunk() == Values(2, (Index{1} << 31) - 1));
  CHECK_THROWS(limit, rows.chunk());
  CHECK_THROWS(overflow, partition_of(grid.resize({INT64_MAX, 2}), "").rows());
}

TEST(subdivision) {
  const Partition inner = select("5:7, 4").rows()[0].subdivide({2, 2});
  CHECK(values(inner.rows().chunk()) == Values{0, 0, 1, 0});
  CHECK_THROWS(invalid_argument, select("").rows()[0].subdivide({3, 3}));
}

// Every source here is a temporary, so AddressSanitizer sees any part that does not keep it alive.
TEST(parts_outlive_their_sources) {
  const auto local = select("[9, 1, 6]").tables()[0].local().slice(1, 3);
  const auto axes = select("[9, 1], [2, 3]").tables()[0].storage_axes();
  const auto chunks = select("8:, 4:").rows().chunk();
  const Row& row = *select("8:, 4:").rows().begin();
  const Partition& parent = select("8:, 4:").rows()[0].partition();
  auto iterator = select("8:, 4:").rows().begin();
  Values seen;
  for (const Row& each : select("8:, 4:").rows()) seen.push_back(each.chunk()[1]);
  for (const Index position : select("[9, 1]").tables()[0].positions()) seen.push_back(position);
  CHECK(values(local) == Values{2, 1} && values(axes) == Values{0, 1});
  CHECK(values(chunks) == Values{2, 1, 2, 2} && row.chunk() == Values{2, 1});
  CHECK(parent.rows().size() == 2 && (++iterator)->chunk() == Values{2, 2});
  CHECK(seen == Values{1, 2, 1, 0});
}

TEST(objects_stay_whole_after_a_move) {
  Table table = select("[9, 1]").tables()[0];
  Column<> column = select("[9, 1]").tables()[0].index();
  {
    const Table taken_table = std::move(table);
    const Column<> taken_column = std::move(column);
  }
  CHECK(values(table.storage_axes()) == Values{0} && values(column) == Values{1, 9});
}
