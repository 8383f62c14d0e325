// Groups, attributes, strings, conversion, progress, copying and appending.
#include "arrays.hpp"

using Names = std::vector<std::string>;

TEST(a_dataset_is_made_listed_and_erased) {
  for (const Store& store : {memory_store(), wrapped(memory_store())}) {
    const Group root = Group(store).create_group("", 2), inner = root.create_group("a/b");
    const Array rain =
        inner.create_array("rain", {"int32", {2, 3}, {}, {}, R"({"dimension_names": ["y", "x"]})"});
    const Bytes json = store.get("a/b/rain/.zarray").value();
    inner.create_array_from_json("twin", {reinterpret_cast<const char*>(json.data()), json.size()});
    CHECK(rain.select("0").dimension_names() == Names{"y", "x"});
    CHECK(root.children().groups == Names{"a"} && inner.children().arrays == Names{"rain", "twin"});
    CHECK_THROWS(exists, root.create_array("a/b/rain", {"int8", {1}}));
    CHECK_THROWS(shape_mismatch, root.create_array("c", {"int8", {1}, {1, 1}}));
    rain.fill(4);
    CHECK(numbers(rain.resize({1, 2}).resize({2, 2})) == Numbers{4, 4, 0, 0});
    root.group("a").erase("b/rain");
    CHECK(inner.children().arrays == Names{"twin"});
  }
}

TEST(attributes_stay_text) {
  const Array array = Array::create(wrapped(memory_store()), {"int8", {1}});
  const std::string awkward = "a \"b\"\\\n" + std::string(20000, 'c');
  array.update_attributes(R"({"range": [1, 2.5]})");
  array.set_attribute_text("note", awkward);
  CHECK(array.attribute_text("/note") == awkward && array.attribute_number("/range/1") == 2.5);
  array.erase_attribute("note");
  CHECK(array.attributes("/range/0") == "1" && array.attributes().find("note") == awkward.npos);
  CHECK_THROWS(not_found, array.attributes("/note"));
}

TEST(strings_may_be_empty_or_hold_a_nul) {
  const Array array = Array::create(memory_store(), {"string", {3}, {2}});
  CHECK(array.read_strings() == Names(3));
  const Names cells{"é", "", std::string("a\0b", 3)};
  array.select("::-1").write_strings(cells);
  CHECK(array.read_strings() == Names(cells.rbegin(), cells.rend()));
  CHECK_THROWS(shape_mismatch, array.write_strings({"one"}));
}

TEST(a_converting_view_refuses_what_does_not_fit) {
  const Array row = Array(counted_array(plain)).converting().select("1, :2");
  row.write(std::vector<double>{300, -2});
  CHECK(row.read<float>() == std::vector<float>{300, -2} && numbers(row) == Numbers{300, -2});
  CHECK_THROWS(overflow, row.read<std::int8_t>());
  CHECK_THROWS(overflow, row.fill(0.5));
}

TEST(progress_is_reported_and_cancels) {
  const Store store = counted_array(plain);
  bool is_done = false;
  numbers(Array(store).with_progress([&](Index done, Index total) {
    is_done = total > 0 && done == total;
    return true;
  }));
  CHECK(is_done);
  const Group stopped = Group(store).with_progress([](Index, Index) { return false; });
  CHECK_THROWS(cancelled, stopped.array(""));
  const auto throwing = [](Index, Index) -> bool { throw Error(Status::limit, "mine"); };
  CHECK(says(ERROR_OF(Array(store).with_progress(throwing).fill(1)), Status::limit, "mine"));
  CHECK(numbers(Array(store)) == counting());
}

TEST(a_copy_rechunks_and_passes_exceptions_on) {
  const Store from = wrapped(counted_array(in_shards(tagged)));
  Store to = memory_store();
  const Array source = open_array(from), target = Array::create(to, {"float64", {8, 6}, {8, 1}});
  source.permute({1, 0}).copy_to(target);
  CHECK(numbers(target.converting().permute({1, 0})) == counting());
  const Array like = Group(memory_store()).create_array_like("", source.select("1:3, 0"), {1});
  CHECK(numbers(like) == Numbers{-1, -1} && like.layout().locate({1}).chunk == Values{1});
  CHECK_THROWS(invalid_argument, source.select("::-1").copy_to(open_array(from)));
  to.put = [](const std::string&, const Bytes&) { throw Error(Status::limit, "full"); };
  const Array other = Array(counted_array(plain)).permute({1, 0});
  CHECK(says(ERROR_OF(other.copy_to(Array(to))), Status::limit, "full"));
}

TEST(an_appender_stores_its_frames_when_flushed_or_destroyed) {
  const Store store = wrapped(memory_store());
  const Array empty = Array::create(store, {"int32", {0, 2}, {4, 2}});
  {
    Appender appender(empty);
    CHECK_THROWS(exists, Appender(Array(store), 0));
    CHECK_THROWS(invalid_argument, appender.write(std::vector<float>{1, 2}));
    appender.write(Numbers{1, 2});
    appender.flush();
    CHECK(numbers(Array(store)) == Numbers{1, 2});
    appender.write(Numbers{3, 4, 5, 6}, 2);
  }
  Appender(empty.converting()).write(std::vector<double>{7, 8});
  CHECK(numbers(Array(store)) == Numbers{1, 2, 3, 4, 5, 6, 7, 8});
}
