#include "check.hpp"

TEST(maps_make_a_transform_and_come_back) {
  const Transform made = Transform::from_maps(
      {3, 2}, {AxisMap::array({4, 1, 7}, {3, 1}), AxisMap::constant(5), AxisMap::affine(1, 8, -2)});
  CHECK(made == Transform::identity({9, 9, 9}).select("[4, 1, 7], 5, 8:5:-2"));
  const AxisMap listed = made.map(0), constant = made.map(1), affine = made.map(2);
  CHECK(listed.kind == MapKind::array && listed.values == Values{4, 1, 7});
  CHECK(listed.shape == Values{3, 1} && listed.offset == 0 && listed.stride == 1);
  CHECK(constant.kind == MapKind::constant && constant.offset == 5);
  CHECK(affine.kind == MapKind::affine && affine.request_axis == 1 && affine.stride == -2);
  CHECK(Transform::from_maps({3, 2}, {listed, constant, affine}) == made);
  CHECK(Transform::from_maps({2}, {AxisMap::affine(0)}, {7}) == Transform::identity({2}, {7}));
  CHECK_THROWS(out_of_bounds, made.map(3));
  CHECK_THROWS(shape_mismatch, Transform::from_maps({3}, {AxisMap::array({4, 1}, {3})}));
  CHECK_THROWS(shape_mismatch, Transform::from_maps({3, 2}, {AxisMap::array({4, 1, 7}, {3})}));
}

TEST(boxes_and_intersections) {
  const Transform view = Transform::identity({20, 9}).select("17:2:-4, 3");
  CHECK(view.bounding_box().origin == Values{5, 3} && view.bounding_box().shape == Values{13, 1});
  const Intersection part = view.intersect({8, 0}, {6, 9}).value();
  CHECK(part.to_storage.shape() == Values{2} && part.to_storage.apply({0}) == Values{13, 3});
  CHECK(part.to_positions.apply({0}) == Values{1});
  CHECK(!view.intersect({0, 4}, {20, 5}));
  CHECK_THROWS(shape_mismatch, view.intersect({0}, {20, 5}));
  CHECK(view.translate_domain_by({-3}).apply({-3}) == Values{17, 3});
}

TEST(projections) {
  const Projection edge = project(partition_of(Grid({10, 9}, {4, 4}), "7:, [8, 1]").rows()[3]);
  CHECK(edge.chunk == Values{2, 2} && edge.spec.start == Values{8, 8});
  CHECK(edge.spec.data_shape == Values{2, 1} && edge.spec.codec_shape == Values{4, 4});
  CHECK(edge.coverage == Coverage::full && edge.to_chunk.shape() == Values{2, 1});
  CHECK(edge.to_chunk.apply({1, 0}) == Values{1, 0});
  CHECK(edge.to_request.apply({1, 0}) == Values{2, 0});
}
