#include <numeric>
#include <thread>

#include "check.hpp"

using Cells = std::vector<double>;

static Partition of_5x3(std::string_view text) { return partition_of(Grid({5, 3}, {2, 2}), text); }

// The row's chunk of an array where a[i, j] = 10 i + j.
static Cells chunk_of(const Row& row) {
  const double first = double(10 * row.chunk_start()[0] + row.chunk_start()[1]);
  return {first, first + 1, first + 10, first + 11};
}

TEST(gather_and_fill_from_threads) {
  const Partition partition = of_5x3("::-2, [2, 0]");
  const Copier<double> copier(partition);
  Cells result(6);
  std::vector<std::thread> threads;
  for (const Row& row : partition.rows()) {
    threads.emplace_back([&, row] {
      if (row.chunk() == Values{1, 1}) return copier.fill(row, -1, result);
      copier.gather(row, chunk_of(row), result);
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(result == Cells{42, 40, -1, 20, 2, 0});
}

TEST(scatter_and_pad) {
  const Row row = of_5x3("4, [2, 2]").rows()[0];
  const Copier<double> copier(row.partition());
  double chunk[4] = {};
  copier.scatter(row, chunk, {7, 8});
  copier.pad(row, 9, chunk);
  CHECK(Cells(chunk, chunk + 4) == Cells{8, 9, 9, 9});
}

TEST(memory_layouts) {
  const Row row = of_5x3(":2, :2").rows()[0];
  const auto gathered = [&](const CopyOptions& options) {
    Cells result(4);
    Copier<double>(row.partition(), options).gather(row, {1, 2, 3, 4}, result);
    return result;
  };
  CHECK(gathered({}) == Cells{1, 2, 3, 4});
  CHECK(gathered({{1, 0}}) == Cells{1, 3, 2, 4});
  CHECK(gathered({{}, {-16, 8}}) == Cells{3, 4, 1, 2});
  CHECK_THROWS(shape_mismatch, gathered({{0}}));
  CHECK_THROWS(shape_mismatch, gathered({{}, {8}}));
}

TEST(clipped_chunks) {
  const Row row = of_5x3(":2, 2").rows()[0];
  CopyOptions options;
  options.clipped_chunks = true;
  const Copier<double> copier(row.partition(), options);
  CHECK(copier.chunk_size(row) == 2 && Copier<double>(row.partition()).chunk_size(row) == 4);
  Cells result(copier.request_size());
  copier.gather(row, {5, 6}, result);
  CHECK(result == Cells{5, 6});
}

TEST(item_size_at_run_time) {
  const Rows rows = of_5x3("1:3, 0").rows();
  const ByteCopier copier(rows[0].partition(), 3);
  std::string result(6, ' ');
  copier.gather(rows[0], std::string("aaabbbcccddd"), result);
  copier.fill(rows[1], {"xyz", 3}, {result.data(), result.size()});
  CHECK(result == "cccxyz");
  CHECK_THROWS(shape_mismatch, copier.fill(rows[1], std::string("xy"), result));
}

TEST(bad_copies_move_nothing) {
  const Row row = of_5x3(":2, :2").rows()[0];
  const Copier<double> copier(row.partition());
  Cells result(4);
  CHECK_THROWS(invalid_argument, copier.gather(row, {1, 2, 3}, result));
  CHECK_THROWS(invalid_argument, copier.gather(row, chunk_of(row), {result.data(), 3}));
  CHECK_THROWS(invalid_argument, copier.gather(of_5x3("2:4").rows()[0], chunk_of(row), result));
  CHECK(result == Cells(4));
}

TEST(runs_copy_what_gather_copies) {
  Values indices(500), chunk(1000), result(500);
  std::iota(chunk.begin(), chunk.end(), 0);
  for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = Index(i * i % 997);
  const Partition partition(Transform::identity({1000}).select({indices}), Grid({1000}, {1000}));
  Copier<Index>(partition).for_each_run(partition.rows()[0], [&](const Run& run) {
    for (Index i = 0; i < run.count; ++i) {
      result.at(std::size_t(run.request_offset + i * run.request_stride) / sizeof(Index)) =
          chunk.at(std::size_t(run.chunk_offset + i * run.chunk_stride) / sizeof(Index));
    }
  });
  CHECK(result == indices);
}

TEST(direct_offsets) {
  const Partition partition = of_5x3("1:4, :2");
  const Copier<double> copier(partition);
  CHECK(!copier.direct_offset(partition.rows()[0]));
  CHECK(copier.direct_offset(partition.rows()[1]) == 16);
}

static_assert(!std::is_convertible_v<std::vector<float>&, Span<double>>);
static_assert(!std::is_convertible_v<const Cells&, Span<double>>);
static_assert(!std::is_convertible_v<const Cells&, Buffer>);
static_assert(!std::is_convertible_v<std::vector<std::string>&, ConstBuffer>);
