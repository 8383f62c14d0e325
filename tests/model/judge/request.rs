//! Several selections of one array, each with a layout of its own in one buffer.

use zarrplan::Transform;
use zarrplan::transfer::Target;

use crate::oracle::random::Dice;
use crate::oracle::store::Values;
use crate::oracle::view::View;
use crate::oracle::{positions, ravel};

pub struct Placed {
    transform: Transform,
    offset: usize,
    strides: Vec<i64>,
    /// In request order: each cell of the array, and its offset in the buffer.
    pub cells: Vec<(Vec<i64>, usize)>,
}

#[derive(Default)]
pub struct Request {
    pub placed: Vec<Placed>,
    pub size: usize,
}

impl Request {
    pub fn add(
        &mut self,
        transform: Transform,
        view: &View,
        item_size: usize,
        dice: &mut impl Dice,
    ) {
        let (shape, is_tidy) = (&view.domain.shape, dice.one_in(2));
        let order =
            if is_tidy { (0..shape.len()).collect() } else { dice.permutation(shape.len()) };
        let (mut strides, mut span, mut offset) =
            (vec![0; shape.len()], item_size as i64, self.size as i64);
        for axis in order.into_iter().rev() {
            span += i64::from(!is_tidy && dice.one_in(4));
            strides[axis] = if is_tidy || dice.one_in(2) { span } else { -span };
            offset -= strides[axis].min(0) * (shape[axis] - 1).max(0);
            span *= shape[axis].max(1);
        }
        let place =
            |at: Vec<i64>| offset + at.iter().zip(&strides).map(|(i, s)| i * s).sum::<i64>();
        let places = positions(shape).map(|position| place(position) as usize);
        let cells = view.cells.iter().cloned().zip(places).collect();
        self.placed.push(Placed { transform, offset: offset as usize, strides, cells });
        self.size += span as usize + dice.below(2);
    }

    pub fn targets(&self) -> Vec<Target<'_>> {
        self.placed
            .iter()
            .map(|t| Target::new(&t.transform).at(t.offset).strides(&t.strides))
            .collect()
    }

    pub fn cells(&self) -> impl Iterator<Item = &(Vec<i64>, usize)> {
        self.placed.iter().flat_map(|placed| &placed.cells)
    }

    /// What a read leaves in a buffer that held only `blank`.
    pub fn read(&self, shape: &[i64], values: &Values, blank: u8) -> Vec<u8> {
        let mut buffer = vec![blank; self.size];
        for (cell, offset) in self.cells() {
            let item = &values[ravel(shape, cell)];
            buffer[*offset..][..item.len()].copy_from_slice(item);
        }
        buffer
    }

    pub fn write(&self, shape: &[i64], values: &mut Values, buffer: &[u8]) {
        for (cell, offset) in self.cells() {
            let item = &mut values[ravel(shape, cell)];
            *item = buffer[*offset..][..item.len()].to_vec();
        }
    }
}
