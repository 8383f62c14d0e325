//! What the library should answer, worked out one cell at a time. It uses nothing of the library,
//! and the fuzz targets share it.

pub mod grid;
pub mod memory;
pub mod random;
pub mod select;
pub mod store;
pub mod view;

/// Why the library may refuse a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    InvalidArgument,
    OutOfBounds,
    ShapeMismatch,
    Overflow,
    Limit,
    Parse,
    Unsupported,
}

/// The number of cells of a shape, saturated.
pub fn volume(shape: &[i64]) -> i64 {
    shape.iter().fold(1, |cells, &extent| cells.saturating_mul(extent))
}

/// The number of a position in C order. The shapes are aligned at their ends and broadcast.
pub fn ravel(shape: &[i64], position: &[i64]) -> usize {
    let pairs = shape.iter().zip(&position[position.len() - shape.len()..]);
    pairs.fold(0, |flat, (&extent, &at)| flat * extent + if extent == 1 { 0 } else { at }) as usize
}

pub fn unravel(shape: &[i64], mut flat: i64) -> Vec<i64> {
    let mut position = vec![0; shape.len()];
    for axis in (0..shape.len()).rev() {
        (flat, position[axis]) = (flat / shape[axis], flat % shape[axis]);
    }
    position
}

/// Every position of a shape, in C order.
pub fn positions(shape: &[i64]) -> impl Iterator<Item = Vec<i64>> {
    (0..volume(shape)).map(|flat| unravel(shape, flat))
}

pub fn plus(a: &[i64], b: &[i64]) -> Vec<i64> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

pub fn minus(a: &[i64], b: &[i64]) -> Vec<i64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// An array in C order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dense<T> {
    pub shape: Vec<i64>,
    pub values: Vec<T>,
}

impl<T> Dense<T> {
    pub fn generate(shape: &[i64], mut value: impl FnMut() -> T) -> Self {
        Self { shape: shape.to_vec(), values: (0..volume(shape)).map(|_| value()).collect() }
    }

    pub fn list(values: Vec<T>) -> Self {
        Self { shape: vec![values.len() as i64], values }
    }

    pub fn at(&self, position: &[i64]) -> &T {
        &self.values[ravel(&self.shape, position)]
    }
}
