#include "arrays.hpp"

TEST(a_wrong_element_type_is_named) {
  const Array array(empty_array(plain));
  CHECK(says(ERROR_OF(array.read<float>()), Status::invalid_argument, "holds int32, not float32"));
  CHECK(says(ERROR_OF(array.fill(1u)), Status::invalid_argument, "holds int32, not uint32"));
}

TEST(what_is_lacking_is_named_before_anything_is_written) {
  const Store store = counted_array(in_shards(tagged));
  CHECK(says(ERROR_OF(Array(store)), Status::unsupported, "\"tag\""));
  CHECK(says(ERROR_OF(Array(memory_store())), Status::invalid_argument, "neither zarr.json"));
  CHECK(says(ERROR_OF(Array(Store{})), Status::invalid_argument, "has no get"));
  CHECK(says(ERROR_OF(open_array({store.get}).fill(1)), Status::unsupported, "read-only"));
  const Array decoding(store, {{"tag", {tag_codec().decode}}});
  CHECK(says(ERROR_OF(decoding.fill(-1)), Status::unsupported, "\"tag\" cannot encode"));
  CHECK(numbers(decoding) == counting());
}

TEST(memory_that_does_not_fit_is_refused) {
  const Array view = open_array(counted_array(plain)).select(":2, :3");
  Numbers cells(7, 9);
  CHECK(says(ERROR_OF(view.write(cells)), Status::shape_mismatch, "(2, 3) has 6 cells, not 7"));
  CHECK_THROWS(shape_mismatch, view.read_into(cells));
  CHECK_THROWS(shape_mismatch, view.read_into(StridedSpan(cells.data(), {3, 2})));
  CHECK_THROWS(shape_mismatch, view.read_into(StridedSpan(cells.data(), {2, 3}, {1})));
  CHECK_THROWS(invalid_argument, view.read_into(StridedSpan(cells.data(), {2, 3}, {1, 1})));
  CHECK_THROWS(overflow, view.write(StridedSpan(cells.data(), {2, 3}, {1, INT64_MIN / 2})));
  CHECK_THROWS(invalid_argument, view.read_steps({{view.transform(), 8}}, cells));
  CHECK_THROWS(invalid_argument, view.write_steps({{view.transform(), 8}}, cells));
  CHECK(cells == Numbers(7, 9) && numbers(view) == Numbers{0, 1, 2, 8, 9, 10});
}

TEST(damaged_objects_are_named_and_left_alone) {
  for (const std::string& codecs : {plain, tagged, in_shards(plain), in_shards(tagged)}) {
    for (const std::size_t size : {0u, 20u, 200u}) {
      const Store store = counted_array(codecs);
      const Bytes damaged(size, std::byte{'!'});
      store.put("c/0/1", damaged);
      const Array array = open_array(store);
      CHECK(says(ERROR_OF(numbers(array)), Status::parse, "c/0/1"));
      CHECK(says(ERROR_OF(numbers(array.select("0, 5"))), Status::parse, "c/0/1"));
      CHECK(says(ERROR_OF(array.select("0, 5").fill(1)), Status::parse, "c/0/1"));
      CHECK(store.get("c/0/1") == damaged);
      array.fill(2);
      CHECK(numbers(array) == Numbers(48, 2));
    }
  }
}

TEST(the_exceptions_of_codecs_and_stores_reach_the_caller) {
  Store store = counted_array(tagged);
  store.put("c/1/0", to_bytes("untagged"));
  store.put = [](const std::string&, const Bytes&) { throw std::length_error("full"); };
  std::string caught;
  try {
    numbers(open_array(store));
  } catch (const Error& error) {
    CHECK(says(error, Status::parse, "\"tag\" cannot decode c/1/0: no tag"));
    try {
      std::rethrow_if_nested(error);
    } catch (const std::range_error& nested) {
      caught += nested.what();
    }
  }
  try {
    open_array(store).fill(0);
  } catch (const std::length_error& error) {
    caught += error.what();
  }
  CHECK(caught == "no tagfull");
}

TEST(a_first_mistake_names_the_store_and_what_to_do) {
  const Store store = memory_store();
  const Group root(store);
  const Array rain = root.create_array("rain", {"int32", {4}});
  const Array names = root.create_array("names", {"string", {4}});
  constexpr Status wrong = Status::invalid_argument;
  CHECK(says(ERROR_OF(root.array("rian")), Status::not_found, "the memory store/rian: "));
  CHECK(says(ERROR_OF(Array(store)), wrong, "\"rain\"; use Group(store).array(name)"));
  CHECK(says(ERROR_OF(rain.read<float>()), wrong, "store/rain: the array holds int32"));
  CHECK(says(ERROR_OF(rain.read<float>()), wrong, "converting()"));
  CHECK(says(ERROR_OF(names.read<char>()), wrong, "read_strings"));
  CHECK(says(ERROR_OF(Array(empty_array(tagged))), Status::unsupported, "Array(store, codecs)"));
  const auto outside = ERROR_OF(rain.select("9"));
  CHECK(says(outside, Status::out_of_bounds, "store/rain: ") && outside->value() == 9);
  CHECK(says(ERROR_OF(root.array(std::string("rain\0y", 6))), wrong, "NUL"));
}

TEST(a_huge_chunk_or_result_is_an_error) {
  const Layout huge = Layout::from_json(R"({"zarr_format": 2, "shape": [1048576, 1048576],
      "chunks": [1048576, 1048576], "order": "C", "dtype": "<i4", "fill_value": 0})");
  CHECK_THROWS(limit, Array(memory_store(), huge).select("0, 0").fill(1));
  const Values vast{Index{1} << 40, Index{1} << 40};
  CHECK_THROWS(overflow, numbers(Array::create(memory_store(), {"int32", vast, {8, 8}})));
}
