#include <thread>
#include <utility>

#include "arrays.hpp"
#include "readme_threads.hpp"

TEST(views_read_and_write_in_every_layout) {
  for (const std::string& codecs : {plain, tagged, in_shards(plain), in_shards(tagged),
                                    in_shards(tagged) + R"(, {"name": "tag"})"}) {
    const Array array = open_array(counted_array(codecs));
    CHECK(array.shape() == Values{6, 8} && numbers(array) == counting());
    CHECK(numbers(array.select("3:5, ::-3")) == Numbers{31, 28, 25, 39, 36, 33});
    CHECK(numbers(array.select({{5, 0}, {7, 1}})) == Numbers{47, 1});
    CHECK(numbers(array.slice({3, 3}, {2, 2}).permute({1, 0})) == Numbers{27, 35, 28, 36});
    CHECK(numbers(array.select("2:2")).empty());
    array.select("3:5, 3:5").write(Numbers{100, 101, 102, 103});
    array.select("4, 5").fill(7);
    CHECK(numbers(array.select("3:5, 2:6")) == Numbers{26, 100, 101, 29, 34, 102, 103, 7});
  }
}

TEST(ranges_blocks_and_bits) {
  const Array array = open_array(counted_array(in_shards(tagged)));
  CHECK(numbers(array.select({1, Selector::ranges({{6, 8}, {2, 2}, {3, 5}})})) ==
        Numbers{14, 15, 11, 12});
  CHECK(numbers(array.select({1, Selector::ranges({})})).empty());
  CHECK(numbers(array.blocks({5, 1}, {1, 2}, {1, 4}, {1, 2})) == Numbers{41, 42, 45, 46});
  const std::uint8_t bits[] = {0b0100'1000, 0b0000'0100};
  CHECK(numbers(array.select({2, Selector::bits(bits, {8}, 3)})) == Numbers{16, 19, 23});
  CHECK(numbers(array.select({2, Selector::bits(bits, {8}, 10, {-1})})) == Numbers{16, 20, 23});
  CHECK_THROWS(shape_mismatch, array.blocks({0, 0}, {1, 1}, {}, {2}));
  CHECK_THROWS(shape_mismatch, array.select({Selector::bits(bits, {6}, 0, {1, 1})}));
}

TEST(strided_spans) {
  const Array view = open_array(counted_array(tagged)).select("3:5, 3:6");
  Numbers memory(8, 0);
  view.read_into(StridedSpan(memory.data(), {2, 3}, {1, 3}));
  CHECK(memory == Numbers{27, 35, 0, 28, 36, 0, 29, 37});
  view.read_into(StridedSpan(&memory[7], {2, 3}, {-4, -1}));
  CHECK(memory == Numbers{27, 37, 36, 35, 36, 29, 28, 27});
  const Numbers row{1, 2, 3};
  view.write(StridedSpan(&row[2], {2, 3}, {0, -1}));
  std::int32_t cells[6];
  view.read_into(cells);
  CHECK(Numbers(cells, cells + 6) == Numbers{3, 2, 1, 3, 2, 1});
  view.select("0:0").read_into(StridedSpan<std::int32_t>(nullptr, {0, 3}, {-3, -1}));
}

TEST(chunks_of_fill_value_are_not_stored) {
  const Store store = empty_array(in_shards(tagged));
  const Array array = open_array(store);
  array.select("5, 7").fill(3);
  CHECK(numbers(array.select("5, 3::2")) == Numbers{-1, -1, 3});
  CHECK(store.get("c/1/1").value().size() == 17 + 68 && !store.get("c/1/0"));
  array.select("5, 7").fill(-1);
  CHECK(!store.get("c/1/1"));
}

TEST(a_store_needs_neither_ranges_nor_sizes) {
  const Store store = counted_array(in_shards(tagged));
  CHECK(numbers(open_array({store.get}).select("5, 3:5")) == Numbers{43, 44});
  const auto without_size = [&](const std::string& key, ByteRange range) {
    return std::optional(bytes_in(store, key, range));
  };
  CHECK(numbers(open_array({store.get, without_size}).select("5, 3:5")) == Numbers{43, 44});
}

TEST(codecs_chain_and_are_told_their_context) {
  const Store store = empty_array(tagged + R"(, {"name": "outer"})");
  std::string configuration;
  std::vector<std::optional<std::size_t>> sizes;
  const auto watched = [&](char tag) {
    const auto decode = [&, tag](ByteView in, const Codec::Context& context) {
      configuration = context.configuration;
      sizes.push_back(context.decoded_size);
      return tag_codec(tag).decode(in, context);
    };
    return Codec{decode, tag_codec(tag).encode};
  };
  const Array cell = Array(store, {{"tag", watched('a')}, {"outer", watched('b')}}).select("0, 0");
  cell.fill(5);
  CHECK(bytes_in(store, "c/0/0", {-2, 2}) == to_bytes("ab") && numbers(cell) == Numbers{5});
  CHECK(sizes.size() == 2 && !sizes[0] && sizes[1] == 64u);
  CHECK(configuration.find("\"id\"") != std::string::npos);
}

TEST(a_batch_fetches_each_object_once) {
  Store store = counted_array(tagged);
  int gets = 0;
  store.get = [&gets, get = store.get](const std::string& key) { return ++gets, get(key); };
  const Array array = open_array(store);
  const std::vector<Target> targets{{array.select("0, :2").transform()},
                                    {array.select("0, 1:3").transform(), 12, {-4}}};
  Numbers batch(4);
  gets = 0;
  array.read_steps(targets, batch).run_all();
  CHECK(batch == Numbers{0, 1, 2, 1} && gets == 1);
  batch = {10, 11, 12, 13};
  array.write_steps(targets, batch).run_all();
  CHECK(numbers(array.select("0, :4")) == Numbers{10, 13, 12, 3});
  array.write(targets, Numbers{20, 21, 22, 23});
  array.read_into(targets, batch);
  CHECK(batch == Numbers{20, 23, 22, 23});
}

struct Half {
  std::uint16_t bits;
};
template <>
struct zarrplan::DataTypeOf<Half> {
  static std::string name() { return "float16"; }
};

TEST(other_element_types) {
  CHECK(Array(empty_array(plain, "float16", "1.0")).read<Half>().at(47).bits == 0x3c00);

  const Store store = empty_array(plain, "colour", "0");
  CHECK_THROWS(unsupported, Array(store));
  const Bytes text = store.get("zarr.json").value();
  const auto layout = Layout::from_json({reinterpret_cast<const char*>(text.data()), text.size()});
  const Array colours(store, layout, {}, TransferOptions{3, 0, to_bytes("rgb")});
  std::string two(6, ' ');
  colours.read_steps({{colours.select("0, :2").transform()}}, two).run_all();
  CHECK(two == "rgbrgb");
}

/// Runs what was submitted in waves, last first, with a thread for each task.
struct Pool {
  void submit(std::function<void()> task) {
    const std::lock_guard lock(mutex);
    tasks.push_back(std::move(task));
  }
  void drain() {
    for (; !tasks.empty(); ++waves) {
      std::vector<std::thread> threads;
      for (auto wave = std::exchange(tasks, {}); !wave.empty(); wave.pop_back()) {
        threads.emplace_back(wave.back());
      }
      for (std::thread& thread : threads) thread.join();
    }
  }
  std::mutex mutex;
  std::vector<std::function<void()>> tasks;
  int waves = 0;
};

TEST(steps_run_on_a_pool_and_outlive_their_array) {
  const Store store = empty_array(in_shards(tagged));
  const Numbers written = counting();
  const WriteSteps steps = open_array(store).write_steps(written);
  CHECK(steps.size() == 4 && steps.key(2) == "c/1/0" && !store.get("c/1/0"));
  Pool writers, readers;
  for (Index i = 0; i < steps.size(); ++i) writers.submit([steps, i] { steps.run(i); });
  writers.drain();

  Numbers column(6);
  schedule(readers, open_array(store).select(":, 5").read_steps(column));
  readers.drain();
  CHECK(column == Numbers{5, 13, 21, 29, 37, 45});
  // No step leaves fetched bytes waiting in the pool's queue.
  CHECK(readers.waves == 1 && open_array(store).select(":, 5").read_steps(column).run(1).size() == 0);
}
