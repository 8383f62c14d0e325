//! The short way for a selection of only integers and slices, which most small requests are.
//!
//! Each selector then stands for one axis, so one pass over plain arrays builds the transform.

use super::Mode;
use super::range::{Indexing, Slice};
use crate::error::Result;
use crate::kernel::Dims;
use crate::transform::{Domain, Map, Transform};

/// The rank that [`Dims`] holds inline.
const RANK: usize = 6;

#[derive(Clone, Copy)]
pub(crate) enum Basic {
    Index(i64),
    Slice(Slice),
}

impl Transform {
    /// Whether [`Self::select_basic`] takes the `count` selectors that `selector` gives.
    #[inline(always)]
    pub(crate) fn is_basic(&self, count: usize, selector: impl Fn(usize) -> Option<Basic>) -> bool {
        (count..=RANK).contains(&self.request_rank()) && (0..count).all(|i| selector(i).is_some())
    }

    #[inline(always)]
    pub(crate) fn select_basic(
        &self,
        count: usize,
        selector: impl Fn(usize) -> Option<Basic>,
        mode: Mode,
    ) -> Result<Self> {
        let (mut origin, mut shape, mut rank) = ([0; RANK], [0; RANK], 0);
        let mut maps = Dims::new();
        for (axis, (&first, &extent)) in
            self.domain().origin().iter().zip(self.domain().shape()).enumerate()
        {
            let (valid, given) = (first..first + extent, (axis < count).then(|| selector(axis)));
            maps.push(match given.flatten().unwrap_or(Basic::Slice(Slice::WHOLE)) {
                Basic::Index(index) => {
                    let coordinate = Indexing::new(valid, mode.literal).coordinate(index.into());
                    Map::Constant(coordinate.map_err(|error| error.on_axis(axis))?)
                }
                Basic::Slice(slice) => {
                    let sliced = slice.resolve(valid, mode.literal).map_err(|e| e.on_axis(axis))?;
                    (origin[rank], shape[rank]) = (sliced.origin, sliced.extent);
                    rank += 1;
                    Map::Affine { axis: rank - 1, offset: sliced.offset, stride: slice.step }
                }
            });
        }
        let [origin, shape] = [origin, shape].map(|all| Dims::from_buf_and_len(all, rank));
        let domain = Domain::from_axes(origin, shape)?;
        self.compose_valid(|| Self::from_normal_maps(domain, maps))
    }
}
