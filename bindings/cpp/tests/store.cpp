#include "arrays.hpp"

namespace fs = std::filesystem;

static fs::path empty_directory() {
  fs::remove_all("scratch");
  return "scratch";
}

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
    CHECK(bytes_in(store, "c/0", {-9, 9}) == to_bytes("abcdef"));
    CHECK(bytes_in(store, "c/0", {4, INT64_MAX}) == to_bytes("ef"));
    CHECK(bytes_in(store, "c/0", {9, 2}) == Bytes());
    CHECK(store.get_range("c/0", {1, 2}).value().object_size == 6);
    store.put("c/1", {});
    CHECK(store.get("c/1") == Bytes());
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
