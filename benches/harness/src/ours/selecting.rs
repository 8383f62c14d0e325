//! From an input to a transform. The view and the selectors are made beforehand.

use std::any::Any;
use std::ptr::null;

use anyhow::Result;

use super::api::{self, Api, Handle, Selector};
use crate::cells::true_cells;
use crate::input::{Boxes, Index, Input, Selection, Spelling, View, c_strides, read_array};

const UNUSED: Selector = Selector {
    kind: 0,
    dtype: 0,
    start: 0,
    stop: 0,
    step: 0,
    data: null(),
    rank: 0,
    shape: null(),
    strides: null(),
};

pub struct Selecting {
    api: &'static Api,
    view: Handle,
    call: Call,
}

enum Call {
    Select(Selectors),
    Blocks { count: i64, step: i64, block: i64 },
}

#[derive(Default)]
struct Selectors {
    flags: u32,
    items: Vec<Selector>,
    /// What the items point at.
    arrays: Vec<Box<dyn Any>>,
}

impl Selecting {
    pub fn new(api: &'static Api, input: &Input) -> Result<Self> {
        let call = match input.selection {
            Selection::Blocks { count, step, block } => Call::Blocks { count, step, block },
            _ => {
                let flags = match (&input.selection, input.spelling) {
                    (Selection::Points { .. }, _) => api::SELECT_VECTORIZED,
                    (Selection::Outer { .. }, Spelling::Plain) => api::SELECT_OUTER,
                    _ => api::SELECT_NUMPY,
                };
                Call::Select(Selectors::new(
                    &input.key().unwrap_or_default(),
                    flags,
                    input.spelling,
                )?)
            }
        };
        Ok(Self { api, view: view(api, input)?, call })
    }

    pub fn select(&self) -> Result<Handle> {
        let (api, view) = (self.api, self.view.raw);
        // SAFETY: the view is alive, and every array has the rank given.
        unsafe {
            match &self.call {
                Call::Select(selectors) => selectors.apply(api, &self.view),
                Call::Blocks { count, step, block } => {
                    Handle::new(api.transform_free, |out, error| {
                        (api.transform_blocks)(view, 1, &0, count, step, block, out, error)
                    })
                }
            }
        }
    }

    /// The one of `boxes` that begins at `start`.
    pub fn slice(&self, boxes: &Boxes, start: &[i64]) -> Result<Handle> {
        let (rank, start) = (start.len(), start.as_ptr());
        let (api, count, step) = (self.api, boxes.count.as_ptr(), boxes.step.as_ptr());
        // SAFETY: a box's three arrays have one length.
        unsafe {
            Handle::new(api.transform_free, |out, error| {
                (api.transform_slice)(self.view.raw, rank, start, count, step, out, error)
            })
        }
    }
}

fn view(api: &Api, input: &Input) -> Result<Handle> {
    let (View { order, steps }, rank) = (&input.view, input.shape.len());
    // SAFETY: the shape and the order have the rank given.
    let permuted = unsafe {
        let identity = Handle::new(api.transform_free, |out, error| {
            (api.transform_create)(rank, null(), input.shape.as_ptr(), out, error)
        })?;
        if input.view == View::whole(rank) {
            return Ok(identity);
        }
        Handle::new(api.transform_free, |out, error| {
            (api.transform_permute)(identity.raw, rank, order.as_ptr(), out, error)
        })?
    };
    let slice = |(&axis, &step): (&i64, &i64)| Index::stepping(input.shape[axis as usize], step);
    let slices: Vec<_> = order.iter().zip(steps).map(slice).collect();
    Selectors::new(&slices, api::SELECT_NUMPY, Spelling::Plain)?.apply(api, &permuted)
}

impl Selectors {
    fn new(key: &[Index], flags: u32, spelling: Spelling) -> Result<Self> {
        let mut selectors = Self { flags, ..Self::default() };
        for index in key {
            let item = selectors.selector(index, key.len(), spelling)?;
            selectors.items.push(item);
        }
        Ok(selectors)
    }

    fn apply(&self, api: &Api, transform: &Handle) -> Result<Handle> {
        let (count, first) = (self.items.len(), self.items.as_ptr());
        // SAFETY: the transform is alive, and the selectors point into arrays that we keep.
        unsafe {
            Handle::new(api.transform_free, |out, error| {
                (api.transform_select)(transform.raw, count, first, self.flags, out, error)
            })
        }
    }

    /// The next selector, of `total`.
    fn selector(&mut self, index: &Index, total: usize, spelling: Spelling) -> Result<Selector> {
        Ok(match *index {
            Index::At { at } => Selector { kind: api::SELECTOR_INDEX, start: at, ..UNUSED },
            Index::Slice { start, count, step } => {
                let stop =
                    Some(start + count * step).filter(|&stop| stop >= 0).unwrap_or(api::NONE);
                Selector { kind: api::SELECTOR_SLICE, start, stop, step, ..UNUSED }
            }
            Index::List { ref file } => {
                let list: Vec<i64> = read_array(file)?;
                let (n, own) = (list.len() as i64, self.items.len());
                let by_axis = |this, other| -> Vec<i64> {
                    (0..total).map(|axis| if axis == own { this } else { other }).collect()
                };
                let (shape, strides) = match spelling {
                    Spelling::Mesh => (by_axis(n, 1), null()),
                    Spelling::Broadcast => (by_axis(n, n), self.keep(by_axis(8, 0))),
                    _ => (vec![n], null()),
                };
                Selector { strides, ..self.array(api::DTYPE_INT64, list, shape) }
            }
            Index::Mask { ref file, ref shape } if spelling == Spelling::Fortran => {
                let mut mask: Vec<u8> = read_array(file)?;
                let mut strides = c_strides(&shape.iter().rev().copied().collect::<Vec<_>>());
                strides.reverse();
                let cells = true_cells(&mask, shape);
                mask.fill(0);
                for cell in 0..cells[0].len() {
                    let terms =
                        cells.iter().zip(&strides).map(|(axis, stride)| axis[cell] * stride);
                    mask[terms.sum::<i64>() as usize] = 1;
                }
                let strides = self.keep(strides);
                Selector { strides, ..self.array(api::DTYPE_BOOL, mask, shape.clone()) }
            }
            Index::Mask { ref file, ref shape } => {
                self.array(api::DTYPE_BOOL, read_array::<u8>(file)?, shape.clone())
            }
            Index::Ranges { ref file } => {
                let ranges: Vec<[i64; 2]> = read_array(file)?;
                let shape = vec![ranges.len() as i64, 2];
                Selector {
                    kind: api::SELECTOR_RANGES,
                    ..self.array(api::DTYPE_INT64, ranges, shape)
                }
            }
        })
    }

    fn array<T: 'static>(&mut self, dtype: i32, data: Vec<T>, shape: Vec<i64>) -> Selector {
        let (rank, data, shape) = (shape.len(), self.keep(data).cast(), self.keep(shape));
        Selector { kind: api::SELECTOR_ARRAY, dtype, data, rank, shape, ..UNUSED }
    }

    fn keep<T: 'static>(&mut self, array: Vec<T>) -> *const T {
        let first = array.as_ptr();
        self.arrays.push(Box::new(array));
        first
    }
}
