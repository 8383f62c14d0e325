//! The canonical body of a transform.

use std::fmt::{self, Display, Formatter};

use crate::text::joined;
use crate::transform::{Map, Transform};

pub(super) fn body(transform: &Transform) -> impl Display {
    fmt::from_fn(move |f| {
        let (domain, rank) = (transform.domain(), transform.request_rank());
        let lower = joined(0..rank, |f, axis| domain.coordinates(axis).start.fmt(f));
        let upper = joined(0..rank, |f, axis| domain.coordinates(axis).end.fmt(f));
        let labels = joined(0..rank, |f, _| f.write_str("\"\""));
        let output = joined(transform.maps().iter(), write_map);
        write!(f, r#"{{"input_rank": {rank}, "input_inclusive_min": [{lower}], "#)?;
        write!(f, r#""input_exclusive_max": [{upper}], "input_labels": [{labels}], "#)?;
        write!(f, r#""output": [{output}]}}"#)
    })
}

fn write_map(f: &mut Formatter<'_>, map: &Map) -> fmt::Result {
    match map {
        Map::Constant(offset) => write!(f, r#"{{"offset": {offset}}}"#),
        Map::Affine { axis, offset, stride } => {
            write!(f, r#"{{"offset": {offset}, "stride": {stride}, "input_dimension": {axis}}}"#)
        }
        Map::Array { array, offset, stride } => {
            write!(f, r#"{{"offset": {offset}, "stride": {stride}, "index_array": "#)?;
            write_nested(f, array.shape(), &mut array.values())?;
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
