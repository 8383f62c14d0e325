//! The five kinds of message.

use super::bounds::Bounds;
use super::{Reason, common_rank, label_count, maps, only};
use crate::error::{Error, Result, error};
use crate::json::Json;
use crate::kernel::{Dims, memory};
use crate::select::Sliced;
use crate::transform::{Domain, IndexArray, Map, Transform};

const TRANSFORM_MEMBERS: [&str; 8] = [
    "kind",
    "input_rank",
    "output",
    "input_inclusive_min",
    "input_exclusive_max",
    "input_inclusive_max",
    "input_shape",
    "input_labels",
];

pub(super) fn message(json: Json) -> Result<Transform> {
    let ([kind, ..], other) = json.members(TRANSFORM_MEMBERS)?;
    if let (None, Some(other)) = (kind.value, other) {
        return Err(error!(Parse, "there is no \"kind\", and a transform has no \"{other}\""));
    }
    match kind.value.map(Json::name).transpose()?.as_deref() {
        None | Some("transform") => transform(json),
        Some("box") => boxed(json),
        Some("slice") => slice(json),
        Some("point") => point(json),
        Some("points") => points(json),
        Some(other) => Err(Reason::UnknownKind.because(format!("\"{other}\""))),
    }
}

fn transform(json: Json) -> Result<Transform> {
    let [_, rank, output, domain @ ..] = only(json, TRANSFORM_MEMBERS)?;
    let rank =
        rank.value.map(|rank| rank.integer()?.try_into().map_err(|_| rank.expected("a rank")));
    let bounds = Bounds::read(domain, rank.transpose()?)?;
    let Some(output) = output.value else { return bounds.domain().map(Transform::identity) };
    // The maps come first, so that a malformed message is never taken for an unsupported one.
    let output = output.per_axis(Ok)?.into_iter().enumerate();
    let read = |(axis, map)| maps::read(map).map_err(|error: Error| error.on_axis(axis));
    let mut output = output.map(read).collect::<Result<Vec<_>>>()?;
    let domain = bounds.domain()?;
    output.iter_mut().for_each(|map| maps::complete_empty_array(map, domain.rank()));
    Transform::new(domain, output)
}

fn boxed(json: Json) -> Result<Transform> {
    let [_, domain @ ..] =
        only(json, ["kind", "inclusive_min", "exclusive_max", "inclusive_max", "shape", "labels"])?;
    Bounds::read(domain, None)?.domain().map(Transform::identity)
}

fn slice(json: Json) -> Result<Transform> {
    let [_, start, stop, step, labels] = only(json, ["kind", "start", "stop", "step", "labels"])?;
    let start = start.required()?.per_axis(Json::integer)?;
    let stop = stop.required()?.per_axis(Json::integer)?;
    let step = step.value.map(|step| step.per_axis(Json::integer)).transpose()?;
    let steps = step.as_ref().map(Dims::len);
    let rank = common_rank(&[Some(start.len()), Some(stop.len()), steps, label_count(labels)?])?;
    let (mut origin, mut shape, mut maps) = (Dims::new(), Dims::new(), Vec::new());
    for axis in 0..rank {
        let stride = step.as_ref().map_or(1, |step| step[axis]);
        if stride == 0 {
            return Err(Reason::StepZero.because("a slice's step is 0").on_axis(axis));
        }
        let sliced = Sliced::literal(start[axis].into(), stop[axis].into(), stride);
        let sliced = sliced.map_err(|error| match error {
            Error::InvalidArgument { message, .. } => Reason::BoundsOutOfOrder.because(message),
            error => error,
        });
        let sliced = sliced.map_err(|error| error.on_axis(axis))?;
        origin.push(sliced.origin);
        shape.push(sliced.extent);
        maps.push(Map::Affine { axis, offset: sliced.offset, stride });
    }
    Transform::new(Domain::new(&origin, &shape)?, maps)
}

fn point(json: Json) -> Result<Transform> {
    let [_, coords] = only(json, ["kind", "coords"])?;
    let maps = coords.required()?.per_axis(|coordinate| coordinate.integer().map(Map::Constant))?;
    Transform::new(Domain::from_shape(&[])?, maps.into_vec())
}

fn points(json: Json) -> Result<Transform> {
    let [_, coords] = only(json, ["kind", "coords"])?;
    let (mut columns, mut count) = (None, 0);
    coords.required()?.for_each(|point| {
        let point = point.per_axis(Json::integer)?;
        let columns = columns.get_or_insert_with(|| vec![Vec::new(); point.len()]);
        common_rank(&[Some(columns.len()), Some(point.len())])?;
        count += 1;
        columns.iter_mut().zip(point).try_for_each(|(column, value)| memory::push(column, value))
    })?;
    let map = |column: Vec<i64>| {
        Ok(Map::Array { array: IndexArray::from_values(&[count], &column)?, offset: 0, stride: 1 })
    };
    let maps = columns.into_iter().flatten().map(map).collect::<Result<_>>()?;
    Transform::new(Domain::from_shape(&[count])?, maps)
}
