#include <array>
#include <unordered_set>

#include "check.hpp"

TEST(regular_grid) {
  const std::array<Index, 2> shape{10, 9};
  const Grid grid(shape, {4, 3});
  CHECK(grid.rank() == 2);
  CHECK(grid.shape() == Values{10, 9});
  CHECK(grid.chunk_counts() == Values{3, 3} && grid.chunk_count() == 9);
  CHECK(grid.chunk_shape() == Values{4, 3});
  CHECK(grid.resize({17, 3}).chunk_counts() == Values{5, 1});
  CHECK(Grid({}, {}).shape().empty());
}

TEST(rectilinear_grid) {
  const Grid grid = Grid::rectilinear({30, 21}, {{10, 20}, {{5, 4}, 2}});
  CHECK(grid.chunk_counts() == Values{2, 5});
  CHECK(!grid.chunk_shape());
  CHECK(grid.edge_runs(1) == std::vector<EdgeRun>{{5, 4}, 2});
  CHECK(grid.find_chunk({10, 20}) == Values{1, 4});
  const ChunkSpec last = grid.chunk_spec({1, 4});
  CHECK(last.start == Values{10, 20});
  CHECK(last.data_shape == Values{20, 1} && last.codec_shape == Values{20, 2});
  CHECK(grid.with_shape({9, 22}).chunk_counts() == Values{1, 5});
  CHECK_THROWS(invalid_argument, grid.with_shape({31, 22}));
  CHECK_THROWS(out_of_bounds, grid.find_chunk({30, 0}));
  CHECK_THROWS(shape_mismatch, grid.chunk_spec({0}));
}

TEST(grid_with_an_origin) {
  const Grid grid = Grid({10}, {4}).with_origin({-8}, {-2});
  CHECK(grid.origin() == Values{-8} && grid.first_chunk() == Values{-2});
  CHECK(values(partition_of(grid, "").rows().chunk()) == Values{-2, -1, 0});
}

TEST(grids_compare_hash_and_print) {
  const std::unordered_set<Grid> grids{Grid({10}, {4}), Grid({10}, {5}), Grid({10}, {4})};
  CHECK(grids.size() == 2);
  CHECK(Grid({10}, {4}) != Grid({10}, {5}));
  CHECK(Grid({10}, {4}).to_string() == "[10 in 4]");
}

TEST(bad_grids_are_refused) {
  CHECK_THROWS(shape_mismatch, Grid({10, 9}, {4}));
  CHECK_THROWS(invalid_argument, Grid({10}, {0}));
  CHECK_THROWS(shape_mismatch, Grid::rectilinear({30, 21}, {{10, 20}}));
  CHECK_THROWS(shape_mismatch, Grid({10}, {4}).resize({10, 10}));
}

TEST(layout_and_keys) {
  const Layout layout =
      Layout::from_json(R"({"zarr_format": 2, "shape": [10, 90], "chunks": [4, 3], "order": "F"})");
  CHECK(layout.grid().chunk_counts() == Values{3, 30});
  CHECK(layout.chunk_key({1, 23}) == "1.23");
  CHECK(layout.chunk_order() == Values{1, 0});
  CHECK(layout.shard_levels() == 0);
  CHECK_THROWS(out_of_bounds, layout.chunk_key({3, 0}));
  CHECK_THROWS(parse, Layout::from_json("{"));
  CHECK_THROWS(parse, Layout::from_json({}));
}

TEST(long_keys_are_whole) {
  std::string shape = "[9000000", chunks = "[1", key = "1234567";
  for (std::size_t rank = 1; rank < 20; ++rank) {
    const Layout layout = Layout::from_json(R"({"zarr_format": 2, "order": "C", "shape": )" +
                                            shape + R"(], "chunks": )" + chunks + "]}");
    CHECK(layout.chunk_key(Values(rank, 1234567)) == key);
    shape += ", 9000000";
    chunks += ", 1";
    key += ".1234567";
  }
}

TEST(handles_pass_to_and_from_c) {
  const Index shape = 10, chunk = 4;
  zarrplan_grid* owned = nullptr;
  CHECK(zarrplan_grid_create(1, &shape, &chunk, &owned, nullptr) == ZARRPLAN_OK);
  const Grid grid(owned);
  CHECK(grid.chunk_counts() == Values{3});
  CHECK(grid.handle() == owned);
}

TEST(grids_from_lists_of_sizes) {
  const Grid grid = Grid::from_edges({{3, 1, 4}, {2, 5}});
  CHECK(grid.shape() == Values{8, 7} && grid == Grid::from_dask({8, 7}, {{3, 1, 4}, {2, 5}}));
  CHECK(grid.find_chunks(0, {7, 3, 0}) == Values{2, 1, 0});
  CHECK(grid.with_shape({4, 7}).chunk_counts() == Values{2, 2});
  CHECK(grid.with_shape({4, 7}).cell_counts() == Values{3, 2});
  CHECK_THROWS(shape_mismatch, Grid::from_dask({8, 7}, {{3, 1, 4}}));
}
