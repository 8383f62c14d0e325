//! The library's counterpart of each of the oracle's values.

use zarrplan::ndarray::{self, ArrayViewD, ShapeBuilder};
use zarrplan::{Axis, Domain, Grid, IndexArray, Map, Mode, Result, Selector, Transform};

use crate::oracle::Dense;
use crate::oracle::grid::{self, Edges};
use crate::oracle::select::{self, Arrays, Item};
use crate::oracle::view::{self, Region};

pub fn grid(axes: &[grid::Axis]) -> Grid {
    let axis = |axis: &grid::Axis| {
        let at_zero = match &axis.edges {
            Edges::Fixed(size) => Axis::fixed(*size, axis.extent),
            Edges::Listed(edges) => Axis::varying(edges, axis.extent),
        };
        at_zero.unwrap().starting_at(axis.origin, axis.first_chunk).unwrap()
    };
    Grid::new(axes.iter().map(axis)).unwrap()
}

pub fn domain(region: &Region) -> Domain {
    Domain::new(&region.origin, &region.shape).unwrap()
}

pub fn extents(shape: &[i64]) -> Vec<usize> {
    shape.iter().map(|&extent| extent as usize).collect()
}

/// An axis along which the values repeat gets a stride of 0, as broadcasting gives it.
pub fn array<T: PartialEq>(dense: &Dense<T>) -> ArrayViewD<'_, T> {
    let view = ArrayViewD::from_shape(extents(&dense.shape), &dense.values).unwrap();
    let stride = |axis: usize| {
        let mut slices = view.axis_iter(ndarray::Axis(axis));
        let repeats = slices.next().is_some_and(|first| slices.all(|slice| slice == first));
        if repeats { 0 } else { view.strides()[axis] as usize }
    };
    let strides = Vec::from_iter((0..view.ndim()).map(stride));
    ArrayViewD::from_shape(extents(&dense.shape).strides(strides), &dense.values).unwrap()
}

pub fn transform(region: &Region, maps: &[view::Map]) -> Result<Transform> {
    let map = |map: &view::Map| match *map {
        view::Map::Constant(value) => Map::Constant(value),
        view::Map::Affine { axis, offset, stride } => Map::Affine { axis, offset, stride },
        view::Map::Array { array: ref values, offset, stride } => {
            Map::Array { array: IndexArray::new(array(values)).unwrap(), offset, stride }
        }
    };
    Transform::new(domain(region), maps.iter().map(map).collect())
}

pub fn mode(mode: select::Mode) -> Mode {
    let positional = match mode.arrays {
        Arrays::Numpy => Mode::NUMPY,
        Arrays::Outer => Mode::OUTER,
        Arrays::Vectorized => Mode::VECTORIZED,
    };
    if mode.literal { positional.literal() } else { positional }
}

pub fn selectors(items: &[Item]) -> Vec<Selector<'_>> {
    let selectors = items.iter().map(|item| match item {
        Item::Index(index) => Selector::index(*index),
        Item::Slice(start, stop, step) => Selector::slice(*start, *stop, *step),
        Item::Ellipsis => Selector::ellipsis(),
        Item::NewAxis => Selector::new_axis(),
        Item::Array(indices) => Selector::array(array(indices)),
        Item::Mask(mask) => Selector::array(array(mask)),
        Item::Points(points) => Selector::points(array(points)),
        Item::Ranges(ranges) => Selector::ranges(array(ranges)),
        Item::Bits(mask, bytes, first) => Selector::bits(bytes, *first, &mask.shape, None).unwrap(),
    });
    selectors.collect()
}
