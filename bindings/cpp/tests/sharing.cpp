// Several handles and threads on one array.
#include <atomic>
#include <future>
#include <thread>

#include "arrays.hpp"

/// Each gives a way to open the same, empty store again.
static std::vector<std::function<Store()>> reopeners() {
  const auto folder = [root = empty_directory()] {
    Store store = directory_store(root);
    store.settings.sync = false;
    return store;
  };
  return {folder, [store = memory_store()] { return store; },
          [store = wrapped(memory_store())] { return store; }};
}

static void side_by_side(const std::function<void()>& first, const std::function<void()>& second) {
  auto other = std::async(std::launch::async, second);
  first();
  other.get();
}

TEST(handles_that_write_one_shard_lose_no_cell) {
  for (const auto& store : reopeners()) {
    Array::create(store(), {"int32", {48}, {4}, {48}});
    const auto every_other = [&](std::int32_t first) {
      const Array array(store());
      for (std::int32_t i = first; i < 48; i += 2) array.select({i}).fill(i);
    };
    side_by_side([&] { every_other(0); }, [&] { every_other(1); });
    CHECK(numbers(Array(store())) == counting());
  }
}

TEST(a_reader_beside_a_writer_gets_its_own_cells) {
  for (const auto& store : reopeners()) {
    const std::string uncompressed = R"({"codecs": [)" + plain + "]}";
    const Array writer = Array::create(store(), {"int32", {48}, {4}, {48}, uncompressed});
    writer.write(counting());
    const Array cell = Array(store()).select("21");
    std::atomic<int> rounds = 0;
    // An inner chunk of zeros is left out, so the later ones move within the shard.
    const auto write = [&] {
      for (; rounds < 100; ++rounds) writer.select(":4").fill(rounds % 2);
    };
    side_by_side(write, [&] {
      while (rounds < 100) CHECK(numbers(cell) == Numbers{21});
    });
  }
}

TEST(a_handle_from_before_an_append_keeps_what_was_appended) {
  const Store store = memory_store();
  const Array old = Array::create(store, {"int32", {2}, {4}});
  old.resize({4}).fill(7);
  old.fill(1);
  CHECK(numbers(Array(store)) == Numbers{1, 1, 7, 7});
}

TEST(the_users_callables_stay_on_the_calling_thread_unless_they_are_safe) {
  const Store original = counted_array(tagged);
  const auto caller = std::this_thread::get_id();
  std::atomic<bool> strayed = false;
  Store store{[&](const std::string& key) {
    if (std::this_thread::get_id() != caller) {
      strayed = true;
      throw std::range_error("another thread");
    }
    if (key[0] == 'c') std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return original.get(key);
  }};
  store.settings.threads = 4;
  Codec codec = tag_codec();
  const auto read = [&] { return numbers(Array(store, {{"tag", codec}})); };
  store.thread_safe = true;
  CHECK(read() == counting());
  std::swap(store.thread_safe, codec.thread_safe);
  CHECK(read() == counting());

  store.thread_safe = true;
  std::string caught;
  for (int attempt = 0; attempt < 500 && !strayed; ++attempt) {
    try {
      read();
    } catch (const std::range_error& error) {
      caught = error.what();
    }
  }
  CHECK(caught == "another thread");
}

TEST(each_step_throws_its_own_exception) {
  Store store = counted_array(plain);
  store.put = [](const std::string& key, const Bytes&) { throw key; };
  const Numbers cells(48, 1);
  const WriteSteps steps = Array(store).write_steps(cells);
  const auto run = [&](Index step) {
    for (int i = 0; i < 50; ++i) {
      std::string thrown;
      try {
        steps.run(step);
      } catch (const std::string& key) {
        thrown = key;
      }
      CHECK(thrown == steps.key(step));
    }
  };
  side_by_side([&] { run(0); }, [&] { run(3); });
}
