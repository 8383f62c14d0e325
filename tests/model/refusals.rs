//! Bad arguments to the algebra, plans and copiers.

use zarrplan::ndarray::{Array2, array};
use zarrplan::{
    ArrayGather, Copier, CopyLayout, Domain, Grid, IndexArray, Map, Mode, Partition, Plan,
    Transform,
};

use crate::cases::assert_refused;
use crate::oracle::Fault::*;

/// A transform from `0 .. extent` to one storage axis.
fn line(extent: i64, offset: i64, stride: i64) -> zarrplan::Result<Transform> {
    Transform::new(Domain::from_shape(&[extent])?, vec![Map::Affine { axis: 0, offset, stride }])
}

#[test]
fn an_inverse_that_does_not_exist_says_why() {
    let array = Transform::from_shape(&[5]).unwrap();
    let listed = array.select_text("[1, 0]", Mode::NUMPY).unwrap();
    assert_refused(listed.invert(), InvalidArgument, "unit stride");
    assert_refused(line(3, 0, 2).unwrap().invert(), InvalidArgument, "unit stride");
    let with_maps = |maps: &[Map]| Transform::new(array.domain().clone(), maps.to_vec()).unwrap();
    let diagonal = with_maps(&[array.maps(), array.maps()].concat());
    assert_refused(diagonal.invert(), InvalidArgument, "read twice");
    assert_refused(with_maps(&[Map::Constant(1)]).invert(), InvalidArgument, "no map reads");
    assert_refused(line(1, i64::MIN, 1).unwrap().invert(), Overflow, "offset");
}

#[test]
fn ranks_that_disagree_are_named() {
    let (one, two) =
        (Transform::from_shape(&[4]).unwrap(), Transform::from_shape(&[4, 4]).unwrap());
    let grid = Grid::regular(&[4, 4], &[2, 2]).unwrap();
    let partition = Plan::new(&two, &grid).unwrap().partition().unwrap();
    let copier = |layout| Copier::new(&partition, 1, layout).map(drop);
    for result in [
        two.compose(&one).map(drop),
        two.translate(&[0]).map(drop),
        two.translate_domain_by(&[0]).map(drop),
        two.translate_domain_to(&[0]).map(drop),
        two.permute(&[0]).map(drop),
        two.apply(&[0]).map(drop),
        two.apply_many(array![[0]].view()).map(drop),
        two.intersect(one.domain()).map(drop),
        two.slice(&[0, 0], &[1, 1], Some(&[1])).map(drop),
        Plan::new(&one, &grid).map(drop),
        Partition::from_slice(&grid, &[0], &[1], None).map(drop),
        partition.subdivide(0, &[1]).map(drop),
        grid.chunk_of(&[0]).map(drop),
        grid.chunk_spec(&[0]).map(drop),
        grid.chunks_in(&[0], &[1]).map(drop),
        grid.resize(&[0]).map(drop),
        copier(CopyLayout::default().chunk_order(&[0])),
        copier(CopyLayout::default().request_strides(&[1])),
    ] {
        assert_refused(result, ShapeMismatch, "has rank 1, but rank 2 is needed");
    }
}

#[test]
fn a_result_past_int64_is_an_overflow() {
    assert_refused(line(3, 1, i64::MAX / 2 + 1), Overflow, "coordinate");
    assert_refused(line(1, i64::MAX, 1).unwrap().translate(&[1]), Overflow, "int64");
    assert_refused(line(2, 0, 1).unwrap().translate_domain_by(&[i64::MAX]), Overflow, "end");
    assert_refused(Domain::new(&[i64::MAX], &[1]), Overflow, "end");

    // Both cells fit, but the distance between them does not.
    let wide = line(3, i64::MIN, i64::MAX).unwrap();
    assert_refused(wide.compose(&line(2, 0, 2).unwrap()), Overflow, "stride");
    assert_refused(wide.bounding_box(), Overflow, "extent");
    let last = wide.compose(&line(1, 2, 2).unwrap()).unwrap();
    assert_eq!(last.apply(&[0]), Ok(vec![i64::MAX - 1]));
}

#[test]
fn a_coordinate_outside_its_domain_or_grid_is_named() {
    let four = Transform::from_shape(&[4]).unwrap();
    let words = "axis 0: coordinate 4 is out of bounds [0, 4)";
    assert_refused(four.apply(&[4]), OutOfBounds, words);
    assert_refused(four.compose(&line(3, 0, 2).unwrap()), OutOfBounds, words);
    assert_refused(four.slice(&[1], &[4], None), OutOfBounds, words);
    let plan = Plan::new(&line(5, 0, 1).unwrap(), &Grid::regular(&[4], &[3]).unwrap()).unwrap();
    assert_refused(plan.partition(), OutOfBounds, words);
}

#[test]
fn a_map_or_order_that_does_not_fit_is_refused() {
    let build = |map| Transform::new(Domain::from_shape(&[4]).unwrap(), vec![map]);
    let array = IndexArray::new(&[1, 2, 3]).unwrap();
    assert_refused(build(Map::Array { array, offset: 0, stride: 1 }), ShapeMismatch, "[3]");
    assert_refused(build(Map::Affine { axis: 1, offset: 0, stride: 1 }), ShapeMismatch, "axis 1");
    let square = Transform::from_shape(&[4, 4]).unwrap();
    assert_refused(square.permute(&[1, 1]), InvalidArgument, "[1, 1]");
}

#[test]
#[cfg(target_pointer_width = "64")] // Elsewhere ndarray refuses that shape.
fn an_index_array_is_limited_by_its_shape_whatever_its_strides() {
    let zero = array![0u8];
    let key = [zarrplan::Selector::array(zero.broadcast(1usize << 32).unwrap())];
    assert_refused(
        Transform::from_shape(&[1]).unwrap().select(&key, Mode::NUMPY),
        Limit,
        "entries",
    );
}

#[test]
fn a_layout_that_cannot_be_copied_is_refused() {
    let grid = Grid::regular(&[4, 6], &[4, 6]).unwrap();
    let partition = Partition::from_slice(&grid, &[0, 0], &[4, 6], None).unwrap();
    assert_refused(partition.subdivide(0, &[2, 4]), InvalidArgument, "axis 1");
    let layout = CopyLayout::default();
    assert_refused(Copier::new(&partition, 0, layout), InvalidArgument, "item size");
    assert_refused(
        Copier::new(&partition, 1, layout.request_strides(&[i64::MIN, 1])),
        Overflow,
        "",
    );

    let (mut right, mut wrong) = (Array2::<u8>::zeros((4, 6)), Array2::<u8>::zeros((6, 4)));
    assert_refused(ArrayGather::new(&partition, wrong.view_mut()), ShapeMismatch, "[6, 4]");
    let mut gather = ArrayGather::new(&partition, right.view_mut()).unwrap();
    assert_refused(gather.row(0).gather(wrong.view()), ShapeMismatch, "[6, 4]");
    assert_refused(gather.row(1).fill(0), OutOfBounds, "row 1");
}
