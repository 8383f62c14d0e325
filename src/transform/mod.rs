//! Index transforms: a request domain, and one [`Map`] per storage axis.
//!
//! Invariants, which [`Transform::new`] establishes and all else relies on: every storage coordinate
//! of a request cell fits `i64`, so that wrapping arithmetic is exact; and an array map has a stride
//! other than 0, at least two values, and the domain's extent or 1 on each axis.

mod algebra;
mod apply;
mod array;
mod builder;
mod compare;
mod compose;
mod domain;
mod groups;
mod intersect;
mod map;
mod ranges;
mod restriction;

use std::fmt;

pub use array::IndexArray;
pub(crate) use array::{Distances, Mask, shaped};
pub(crate) use builder::ArrayBuilder;
pub use domain::Domain;
pub(crate) use groups::{AxisSet, Group};
pub use intersect::Intersection;
pub use map::Map;
pub(crate) use map::MapReader;
pub(crate) use ranges::{Ranges, ValueRange};
pub(crate) use restriction::Restriction;

use crate::check;
use crate::error::Result;
use crate::kernel::Dims;
use crate::text::joined;

/// A view of an array: it maps each cell of a request to a cell of storage.
///
/// Start from the identity over the array and [`select`](Self::select) from it, as often as you
/// like. Transforms are equal when they have one domain and map each cell to the same place.
/// Clones share their index arrays.
///
/// ```
/// use zarrplan::{Mode, Transform};
///
/// let view = Transform::from_shape(&[100, 100])?.select_text("10:50, ::-3", Mode::NUMPY)?;
/// assert_eq!(view.domain().shape(), [40, 34]);
/// assert_eq!(view.apply(&[0, 1])?, [10, 96]);
/// assert_eq!(view.to_string(), "{[0, 40), [0, 34)} -> (10 + 1 * x0, 99 + -3 * x1)");
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Transform {
    domain: Domain,
    maps: Dims<Map>,
}

impl Transform {
    /// A transform from one map per storage axis. An array map that cannot vary becomes a constant.
    ///
    /// A map that does not fit the domain is `ShapeMismatch`, and one that reaches past `i64` is
    /// `Overflow`.
    pub fn new(domain: Domain, maps: Vec<Map>) -> Result<Self> {
        Self::normalized(domain, maps.into())
    }

    #[inline]
    pub(crate) fn normalized(domain: Domain, mut maps: Dims<Map>) -> Result<Self> {
        check::rank(maps.len())?;
        for (axis, map) in maps.iter_mut().enumerate() {
            map.normalize(&domain).map_err(|error| error.on_axis(axis))?;
        }
        Ok(Self { domain, maps })
    }

    /// For maps that are known to keep the invariants.
    #[inline(always)]
    pub(crate) fn from_normal_maps(domain: Domain, maps: impl Into<Dims<Map>>) -> Self {
        Self { domain, maps: maps.into() }
    }

    /// The transform that maps each cell of `domain` to itself.
    pub fn identity(domain: Domain) -> Self {
        let maps = (0..domain.rank()).map(|axis| Map::Affine { axis, offset: 0, stride: 1 });
        Self { maps: maps.collect(), domain }
    }

    /// The identity over an array of this shape.
    pub fn from_shape(shape: &[i64]) -> Result<Self> {
        Domain::from_shape(shape).map(Self::identity)
    }

    /// The cells of the request.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// The map of each storage axis.
    pub fn maps(&self) -> &[Map] {
        &self.maps
    }

    /// The number of request axes.
    pub fn request_rank(&self) -> usize {
        self.domain.rank()
    }

    /// The number of storage axes.
    pub fn storage_rank(&self) -> usize {
        self.maps.len()
    }

    /// Replaces each map, and names its storage axis in an error.
    fn rebuild(&self, domain: Domain, change: impl Fn(usize, &Map) -> Result<Map>) -> Result<Self> {
        let mut maps = Dims::new();
        for (axis, map) in self.maps.iter().enumerate() {
            maps.push(change(axis, map).map_err(|error| error.on_axis(axis))?);
        }
        Self::normalized(domain, maps)
    }
}

impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -> ({})", self.domain, joined(self.maps.iter(), |f, map| write!(f, "{map}")))
    }
}
