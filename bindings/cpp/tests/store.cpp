#include "arrays.hpp"

template <class Action>
static bool fails_on_files(Action action) {
  try {
    action();
  } catch (const fs::filesystem_error&) {
    return true;
  }
  return false;
}

TEST(both_stores_get_put_and_erase) {
  for (const Store& store : {memory_store(), directory_store(empty_directory())}) {
    CHECK(!store.get("c/0") && !store.get_range("c/0", {-4, 4}));
    store.put("c/0", to_bytes("a longer object"));
    store.put("c/0", to_bytes("abcdef"));
    CHECK(store.get("c/0") == to_bytes("abcdef"));
    CHECK(bytes_in(store, "c/0", {1, 2}) == to_bytes("bc"));
    CHECK(bytes_in(store, "c/0", {-2, 2}) == to_bytes("ef"));
    CHECK(bytes_in(store, "c/0", {-3, 2}) == to_bytes("de"));
    CHECK(bytes_in(store, "c/0", {-9, 9}) == to_bytes("abcdef"));
    CHECK(bytes_in(store, "c/0", {4, INT64_MAX}) == to_bytes("ef"));
    CHECK(bytes_in(store, "c/0", {9, 2}) == Bytes());
    CHECK(store.get_range("c/0", {1, 2}).value().object_size == 6);
    store.put("c/1", {});
    CHECK(store.get("c/1") == Bytes());
    CHECK(store.list("c/") == std::vector<std::string>{"c/0", "c/1"});
    store.erase("c/0");
    store.erase("c/0");
    CHECK(!store.get("c/0"));
  }
}

TEST(a_directory_store_takes_no_failure_for_absence) {
  const fs::path root = empty_directory();
  const Store store = directory_store(root);
  store.put("c/0", to_bytes("kept"));
  CHECK(fails_on_files([&] { store.get("c"); }) && fails_on_files([&] { store.get("c/0/0"); }));
  CHECK(fails_on_files([&] { store.put("c", to_bytes("over a directory")); }));
  CHECK(!fs::exists(root / "c.0.partial") && store.get("c/0") == to_bytes("kept"));
  CHECK_THROWS(invalid_argument, store.get("c/../../0"));

  store.put("c/0.0.partial", to_bytes("another writer's"));
  store.put("c/0", to_bytes("new"));
  CHECK(store.get("c/0") == to_bytes("new"));
  CHECK(store.get("c/0.0.partial") == to_bytes("another writer's"));
}

TEST(a_file_in_place_of_a_folder_of_chunks_is_no_fill_value) {
  const fs::path root = empty_directory();
  const Array array = Array::create(directory_store(root), {"int32", {4, 4}, {2, 2}});
  directory_store(root).put("c/0", to_bytes("no folder"));
  std::error_code code;
  try {
    numbers(array);
  } catch (const fs::filesystem_error& error) {
    code = error.code();
  }
  CHECK(code == std::errc::not_a_directory);
  CHECK_THROWS(io, numbers(Array(open_store(root.string()))));
}

TEST(a_replaced_file_keeps_its_mode) {
  const fs::path root = empty_directory();
  const Array array = Array::create(directory_store(root), {"int32", {4}});
  array.fill(1);
  fs::permissions(root / "c/0", fs::perms::owner_read | fs::perms::owner_write);
  const fs::perms before = fs::status(root / "c/0").permissions();
  array.select("0").fill(2);
  CHECK(fs::status(root / "c/0").permissions() == before && numbers(array) == Numbers{2, 1, 1, 1});
}

TEST(a_checksum_that_the_metadata_asks_for_is_written) {
  const Store store = empty_array(plain + R"(, {"name": "zstd", "configuration": {"checksum": true}})");
  Array(store).write(counting());
  Bytes chunk = store.get("c/0/0").value();
  chunk.back() ^= std::byte{1};
  store.put("c/0/0", chunk);
  CHECK((chunk[4] & std::byte{4}) == std::byte{4});
  CHECK_THROWS(parse, numbers(Array(store)));
}

TEST(each_replaced_callable_of_a_built_in_store_is_called) {
  const Store original = counted_array(in_shards(plain));
  for (int replaced = 0; replaced < 4; ++replaced) {
    Store store = original;
    const Store other = counted_array(in_shards(plain));
    int calls = 0;
    const auto counted = [&](auto& member) {
      member = [&calls, member](auto... arguments) { return ++calls, member(arguments...); };
    };
    if (replaced == 0) counted(store.get_range);
    if (replaced == 1) counted(store.put);
    if (replaced == 2) counted(store.erase);
    if (replaced == 3) store.put = other.put;
    const Array array(store);
    array.select(":4, :4").fill(-1);
    array.select("4:, 4:").fill(replaced);
    numbers(array.select("5, 0"));
    CHECK(replaced == 3 ? numbers(Array(other).select("5, 5")) == Numbers{3} : calls > 0);
  }
}

TEST(a_store_with_versions_is_cached_until_it_changes) {
  const Store original = counted_array(in_shards(plain));
  int indexes = 0, version = 0;
  Store store{original.get, [&](const std::string& key, ByteRange range) {
                auto piece = original.get_range(key, range);
                indexes += range.offset < 0;
                if (piece) piece->version = std::to_string(version);
                return piece;
              }};
  const auto indexes_got = [&](const Array& array) {
    indexes = 0;
    for (int i = 0; i < 5; ++i) CHECK(numbers(array.select("2, 2")) == Numbers{18});
    return indexes;
  };
  CHECK(indexes_got(Array(store)) == 5);
  store.settings.unchanging = true;
  CHECK(indexes_got(Array(store)) == 1);
  store.settings = {};
  store.versioned = true;
  const Array array(store);
  CHECK(indexes_got(array) == 1);
  Array(original).select(":2, :2").fill(-1);
  ++version;
  CHECK(numbers(array.select("1:3, 1")) == Numbers{-1, 17});
  store.get_range = original.get_range;
  CHECK_THROWS(invalid_argument, Array(store));
}
