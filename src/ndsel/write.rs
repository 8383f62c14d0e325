//! The canonical body of a transform.

use std::fmt::{self, Display, Formatter};

use crate::check;
use crate::error::Result;
use crate::text::{self, joined};
use crate::transform::{IndexArray, Map, Transform};

/// The body, unless it would be too long to be read back.
pub(super) fn body(transform: &Transform) -> Result<impl Display> {
    let arrays = transform.maps().iter().filter_map(|map| match map {
        Map::Array { array, .. } => Some(array),
        _ => None,
    });
    let frame = text::to_string(spell(transform, |_, _| Ok(())))?.len();
    let check_length = |digits: fn(&IndexArray) -> usize| {
        let lengths = arrays.clone().flat_map(|array| [punctuation(array.shape()), digits(array)]);
        check::text_length(lengths.fold(frame, usize::saturating_add))
    };
    // Digits are counted only where one for each value is not too many, and the most would be.
    check_length(IndexArray::length)?;
    if check_length(|array| array.length().saturating_mul(width(i64::MIN))).is_err() {
        check_length(|array| array.values().map(width).sum())?;
    }
    Ok(spell(transform, |f, array| write_nested(f, array.shape(), &mut array.values())))
}

fn width(value: i64) -> usize {
    usize::from(value < 0) + value.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1
}

/// The length of a nested list without its values. A list takes two bytes for each member.
fn punctuation(shape: &[i64]) -> usize {
    let around = |inner: usize, &extent: &i64| {
        inner.saturating_add(2).saturating_mul(extent.try_into().unwrap_or(usize::MAX))
    };
    shape.iter().rev().fold(0, around)
}

type WriteArray = fn(&mut Formatter<'_>, &IndexArray) -> fmt::Result;

fn spell(transform: &Transform, write_array: WriteArray) -> impl Display {
    text::display(move |f| {
        let (domain, rank) = (transform.domain(), transform.request_rank());
        let lower = joined(0..rank, |f, axis| domain.coordinates(axis).start.fmt(f));
        let upper = joined(0..rank, |f, axis| domain.coordinates(axis).end.fmt(f));
        let labels = joined(0..rank, |f, _| f.write_str("\"\""));
        let output = joined(transform.maps().iter(), |f, map| write_map(f, map, write_array));
        write!(f, r#"{{"input_rank": {rank}, "input_inclusive_min": [{lower}], "#)?;
        write!(f, r#""input_exclusive_max": [{upper}], "input_labels": [{labels}], "#)?;
        write!(f, r#""output": [{output}]}}"#)
    })
}

fn write_map(f: &mut Formatter<'_>, map: &Map, write_array: WriteArray) -> fmt::Result {
    match map {
        Map::Constant(offset) => write!(f, r#"{{"offset": {offset}}}"#),
        Map::Affine { axis, offset, stride } => {
            write!(f, r#"{{"offset": {offset}, "stride": {stride}, "input_dimension": {axis}}}"#)
        }
        Map::Array { array, offset, stride } => {
            write!(f, r#"{{"offset": {offset}, "stride": {stride}, "index_array": "#)?;
            write_array(f, array)?;
            f.write_str(r#", "index_array_bounds": ["-inf", "+inf"]}"#)
        }
    }
}

fn write_nested(
    f: &mut Formatter<'_>,
    shape: &[i64],
    values: &mut impl Iterator<Item = i64>,
) -> fmt::Result {
    let Some((&extent, inner)) = shape.split_first() else {
        return values.next().ok_or(fmt::Error)?.fmt(f);
    };
    for i in 0..extent {
        f.write_str(if i == 0 { "[" } else { ", " })?;
        write_nested(f, inner, values)?;
    }
    f.write_str("]")
}
