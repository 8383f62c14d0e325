//! A transform as the plain list of where each of its cells goes.

use super::grid::{self, Axis, Rows};
use super::{Dense, minus, plus, positions, ravel};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub origin: Vec<i64>,
    pub shape: Vec<i64>,
}

impl Region {
    pub fn at_zero(shape: &[i64]) -> Self {
        Self { origin: vec![0; shape.len()], shape: shape.to_vec() }
    }

    pub fn of_grid(axes: &[Axis]) -> Self {
        let (origin, shape) = axes.iter().map(|axis| (axis.origin, axis.extent)).unzip();
        Self { origin, shape }
    }

    /// The coordinates of each cell, in C order.
    pub fn points(&self) -> impl Iterator<Item = Vec<i64>> {
        positions(&self.shape).map(|position| plus(&position, &self.origin))
    }

    pub fn contains(&self, point: &[i64]) -> bool {
        let inside = |a: usize| point[a] >= self.origin[a] && point[a] < self.end(a);
        (0..point.len()).all(inside)
    }

    /// The number of a cell in C order.
    pub fn number(&self, point: &[i64]) -> usize {
        assert!(self.contains(point), "{point:?} is outside {self:?}");
        ravel(&self.shape, &minus(point, &self.origin))
    }

    fn end(&self, axis: usize) -> i64 {
        self.origin[axis] + self.shape[axis]
    }
}

#[derive(Clone, Debug)]
pub enum Map {
    Constant(i64),
    Affine { axis: usize, offset: i64, stride: i64 },
    Array { array: Dense<i64>, offset: i64, stride: i64 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    pub domain: Region,
    /// The storage coordinates of each cell, in C order.
    pub cells: Vec<Vec<i64>>,
}

impl View {
    /// `None` if a coordinate does not fit `i64`.
    pub fn from_maps(domain: &Region, maps: &[Map]) -> Option<Self> {
        let coordinate = |map: &Map, point: &[i64]| {
            let (offset, stride, input) = match map {
                Map::Constant(value) => (value, &0, &0),
                Map::Affine { axis, offset, stride } => (offset, stride, &point[*axis]),
                Map::Array { array, offset, stride } => {
                    (offset, stride, array.at(&minus(point, &domain.origin)))
                }
            };
            i64::try_from(i128::from(*offset) + i128::from(*stride) * i128::from(*input)).ok()
        };
        let cell = |point: Vec<i64>| maps.iter().map(|map| coordinate(map, &point)).collect();
        Some(Self {
            domain: domain.clone(),
            cells: domain.points().map(cell).collect::<Option<_>>()?,
        })
    }

    /// `inner` and then `self`.
    pub fn compose(&self, inner: &Self) -> Self {
        let cells = inner.cells.iter().map(|point| self.cells[self.domain.number(point)].clone());
        Self { domain: inner.domain.clone(), cells: cells.collect() }
    }

    /// New axis `i` is old axis `order[i]`.
    pub fn permute(&self, order: &[usize]) -> Self {
        let reorder = |values: &[i64]| order.iter().map(|&old| values[old]).collect();
        let domain =
            Region { origin: reorder(&self.domain.origin), shape: reorder(&self.domain.shape) };
        let mut cells = self.cells.clone();
        for (point, cell) in self.domain.points().zip(&self.cells) {
            cells[domain.number(&reorder(&point))] = cell.clone();
        }
        Self { domain, cells }
    }

    /// `None` if a cell is outside the grid.
    pub fn rows(&self, axes: &[Axis]) -> Option<Rows> {
        grid::rows(axes, self.cells.iter().cloned().enumerate())
    }

    /// Whether any number is so large that the offsets and strides of a transform made from this
    /// one may not fit `i64`, though its cells do.
    pub fn is_extreme(&self) -> bool {
        let numbers = self.cells.iter().chain([&self.domain.origin, &self.domain.shape]).flatten();
        numbers.into_iter().any(|number| number.unsigned_abs() > 1 << 30)
    }
}
