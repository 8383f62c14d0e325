#include "check.hpp"

static Transform cube() { return Transform::identity({60, 8, 9}); }

static bool same(const Transform& selected, std::string_view text, Mode mode = Mode::numpy) {
  return selected == cube().select(text, mode);
}

TEST(values_mean_what_text_means) {
  CHECK(same(cube().select({Slice{10, 50}, Slice{{}, {}, -3}, {4, 1, 7}, ellipsis, newaxis}),
             "10:50, ::-3, [4, 1, 7], ..., None"));
  CHECK(same(cube().select({}), ""));
  CHECK(same(cube().select({0}), "0"));
  CHECK(same(cube().select({0, 1}), "0, 1"));
  CHECK(same(cube().select({{0, 1}}), "[0, 1]"));
  CHECK(same(cube().select({{3}}), "[3]"));
  CHECK(same(cube().select({-1, all, std::size_t{2}}), "-1, :, 2"));
  CHECK(same(cube().select({Slice{0, 0}, Slice{{}, 0}, Slice{0, {}}}), "0:0, :0, 0:"));
  CHECK(same(cube().select({Slice{std::optional<int>(3), std::nullopt}}), "3:"));
  CHECK(same(cube().select(std::vector<Selector>(2, Slice{1, 3})), "1:3, 1:3"));
  CHECK(same(cube().select({Selector::array({1, 2, 3, 4}, {2, 2})}), "[[1, 2], [3, 4]]"));
  CHECK(same(cube().select({Values{}}), "[]"));
}

template <class T>
static void check_index_type() {
  const Index large = std::is_signed_v<T> ? -2 : 200;
  const Transform line = Transform::identity({300});
  CHECK(line.select({std::vector<T>{T(large), 3}}) == line.select({Values{large, 3}}));
}

TEST(arrays_of_every_integer_type) {
  check_index_type<std::int8_t>();
  check_index_type<std::uint8_t>();
  check_index_type<std::int16_t>();
  check_index_type<std::uint16_t>();
  check_index_type<std::int32_t>();
  check_index_type<std::uint32_t>();
  check_index_type<long long>();
  check_index_type<std::uint64_t>();
}

TEST(masks) {
  const Transform small = Transform::identity({2, 3});
  const Transform expected = small.select("[0, 1, 1], [2, 0, 1]");
  const bool cells[] = {false, false, true, true, true, false};
  CHECK(small.select({Selector::view(cells, {2, 3})}) == expected);
  const Selector packed = Selector::array(std::vector<bool>(cells, cells + 6), {2, 3});
  CHECK(small.select({packed}) == expected);
  const Selector bytes = Selector::array<std::uint8_t>({0, 0, 1, 255, 7, 0}, {2, 3});
  CHECK(small.select({Selector::mask(bytes)}) == expected);
  CHECK_THROWS(invalid_argument, Selector::mask({0, 1}));
  CHECK(small.select({all, {true, false, true}}) == small.select(":, [0, 2]"));
}

TEST(points_and_strided_views) {
  const std::int32_t data[] = {1, 2, 3, 4, 5, 6};
  CHECK(same(cube().select({Selector::points(Selector::view(data, {3, 2}))}),
             "[1, 3, 5], [2, 4, 6]"));
  CHECK(same(cube().select({Selector::view(data + 5, {3}, {-8})}), "[6, 4, 2]"));
  CHECK_THROWS(shape_mismatch, cube().select({Selector::view(data, {3, 2}, {8})}));
  CHECK_THROWS(invalid_argument, Selector::points(3));
}

TEST(selectors_keep_their_values) {
  std::vector<Selector> selectors;
  for (Index i = 0; i < 3; ++i) selectors.push_back(Values{i, i + 1});
  { const Selector taken = std::move(selectors[0]); }
  CHECK(same(cube().select(selectors), "[0, 1], [1, 2], [2, 3]"));
}

TEST(an_array_must_fill_its_shape) {
  CHECK_THROWS(shape_mismatch, Selector::array({1, 2, 3}, {2, 2}));
  CHECK_THROWS(shape_mismatch, Selector::array({1, 2, 3}, {2}));
  CHECK_THROWS(shape_mismatch, Selector::array(Values{}, {Index{1} << 32, Index{1} << 32}));
}

TEST(modes_and_dialects) {
  CHECK(cube().select({all, {1, 2}, {3, 4}}).shape() == Values{60, 2});
  CHECK(cube().select({all, {1, 2}, {3, 4}}, Mode::outer).shape() == Values{60, 2, 2});
  CHECK(cube().select(":, [1, 2], [3, 4]", Mode::vectorized).shape() == Values{2, 60});
  const Transform shifted = Transform::identity({10}, {-5});
  CHECK(shifted.select({Slice{-2, 3}}, Mode::numpy, Dialect::literal).origin() == Values{-2});
  CHECK(shifted.select("-2:3", Mode::numpy, Dialect::literal).shape() == Values{5});
  CHECK(shifted.select("-2:3").shape() == Values{0});
}

TEST(extreme_integers_do_not_wrap) {
  CHECK_THROWS(out_of_bounds, cube().select({UINT64_MAX}));
  CHECK_THROWS(out_of_bounds, cube().select({{UINT64_MAX, UINT64_MAX}}));
  CHECK(same(cube().select({Slice{2, UINT64_MAX}}), "2:"));
  CHECK(cube().select({Slice{INT64_MIN, {}, -1}}).shape() == Values{0, 8, 9});
}

TEST(errors_carry_their_fields) {
  const auto error = ERROR_OF(cube().select({0, -12}));
  CHECK(error && error->status() == Status::out_of_bounds);
  CHECK(error->axis() == 1 && error->value() == -12 && error->lower() == 0 && error->upper() == 8);
  CHECK(std::string(error->what()).find("-12") != std::string::npos);
  CHECK(name(error->status()) == "OUT_OF_BOUNDS");
  CHECK_THROWS(parse, cube().select("1:2:3:4"));
}

TEST(algebra) {
  const Transform view = cube().select("10:50, ::-1, 7");
  CHECK(view != cube());
  CHECK(view.apply({1, 2}) == Values{11, 5, 7});
  CHECK(view.invert().apply({11, 5, 7}) == Values{1, 2});
  CHECK(view.permute({1, 0}).apply({2, 1}) == Values{11, 5, 7});
  CHECK(view.translate_domain_to({100, 0}).apply({101, 2}) == Values{11, 5, 7});
  CHECK(same(view.compose(Transform::identity({40, 8}).select("::2, 1")), "10:50:2, 6, 7"));
  CHECK(cube().select("10:50, 1, 7").to_string() == "{[0, 40)} -> (10 + 1 * x0, 1, 7)");
}

TEST(hyperslabs_and_json) {
  const Transform slab = cube().slice({50, 0, 1}, {3, 8, 2}, {-10, 1, 4});
  CHECK(same(slab, "50:29:-10, :, 1:6:4"));
  CHECK(same(cube().slice({0, 0, 0}, {2, 2, 2}).translate({5, 0, 1}), "5:7, :2, 1:3"));
  CHECK(Transform::from_json(slab.to_json()) == slab);
  CHECK(cube().select({0}).request_rank() == 2 && cube().select({0}).storage_rank() == 3);
  CHECK_THROWS(shape_mismatch, cube().slice({0, 0, 0}, {2, 2}));
  CHECK_THROWS(shape_mismatch, cube().slice({0, 0, 0}, {2, 2, 2}, {1}));
  CHECK_THROWS(shape_mismatch, Transform::identity({3, 3}, {1}));
}
