//! The output maps of a `transform` message.

use super::bounds::Bound;
use super::{Reason, only};
use crate::check;
use crate::error::{Error, Result, error};
use crate::json::{Json, Member};
use crate::kernel::{Dims, memory};
use crate::transform::{IndexArray, Map};

pub(super) fn read(json: Json) -> Result<Map> {
    let [offset, stride, axis, array, bounds] =
        only(json, ["offset", "stride", "input_dimension", "index_array", "index_array_bounds"])?;
    let offset = offset.value.map_or(Ok(0), Json::integer)?;
    let stride = stride.value.map_or(Ok(1), Json::integer)?;
    let bounds = read_bounds(bounds)?;
    match (axis.value, array.value) {
        (Some(_), Some(_)) => {
            Err(Reason::OutputMapConflict.because("both input_dimension and index_array are given"))
        }
        (None, None) => Ok(Map::Constant(offset)),
        (Some(axis), None) => {
            let axis = axis.integer()?.try_into().map_err(|_| axis.expected("an axis"))?;
            Ok(Map::Affine { axis, offset, stride })
        }
        (None, Some(array)) => Ok(Map::Array { array: read_array(array, bounds)?, offset, stride }),
    }
}

/// An array without elements cannot spell the axes after its empty one, so they are added.
pub(super) fn complete_empty_array(map: &mut Map, rank: usize) {
    if let Map::Array { array, .. } = map
        && array.length() == 0
    {
        let mut shape = Dims::from_slice(array.shape());
        shape.resize(rank.max(shape.len()), 1);
        *array = array.clone().reshaped(shape);
    }
}

/// Both inclusive.
fn read_bounds(member: Member) -> Result<[Bound; 2]> {
    let Some(json) = member.value else {
        return Ok([Bound::NegativeInfinity, Bound::PositiveInfinity]);
    };
    let [low, high] = json.tuple("two bounds")?;
    Ok([Bound::read(low)?, Bound::read(high)?])
}

fn read_array(json: Json, [low, high]: [Bound; 2]) -> Result<IndexArray> {
    let mut nested = Nested::default();
    nested.read(json, 0)?;
    let outside = |&&value: &&i64| !(low..=high).contains(&Bound::Finite(value.into()));
    if let Some(&value) = nested.values.iter().find(outside) {
        let saturate = |bound| match bound {
            Bound::NegativeInfinity => i64::MIN,
            Bound::Finite(bound) => bound as i64,
            Bound::PositiveInfinity => i64::MAX,
        };
        let valid = saturate(low)..saturate(high).saturating_add(1);
        return Err(Error::outside("index_array value", value, valid));
    }
    let shape: Dims<i64> = nested.shape.into_iter().flatten().collect();
    IndexArray::from_values(&shape, &nested.values)
}

#[derive(Default)]
struct Nested {
    /// The length of the lists at each depth, once one has closed.
    shape: Dims<Option<i64>>,
    values: Vec<i64>,
}

impl Nested {
    fn read(&mut self, json: Json, depth: usize) -> Result<()> {
        let ragged = || error!(ShapeMismatch, "the lists of an index_array are not rectangular");
        if !json.is_array() {
            let value = json.integer()?;
            return if depth == self.shape.len() {
                memory::push(&mut self.values, value)
            } else {
                Err(ragged())
            };
        }
        if depth == self.shape.len() {
            // The first item of each list sets the rank.
            if !self.values.is_empty() || self.shape.iter().any(Option::is_some) {
                return Err(ragged());
            }
            check::rank(depth + 1)?;
            self.shape.push(None);
        }
        let mut length = 0;
        json.for_each(|item| {
            length += 1;
            self.read(item, depth + 1)
        })?;
        if *self.shape[depth].get_or_insert(length) == length { Ok(()) } else { Err(ragged()) }
    }
}
