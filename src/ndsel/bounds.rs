//! The domain of a `box` or `transform` message.

use super::{Reason, common_rank, label_count};
use crate::check;
use crate::error::{Result, error};
use crate::json::{Json, Member};
use crate::kernel::Dims;
use crate::transform::Domain;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bound {
    NegativeInfinity,
    Finite(i128),
    PositiveInfinity,
}

impl Bound {
    pub fn read(json: Json) -> Result<Self> {
        if !json.is_string() {
            return Ok(Self::Finite(json.integer()?.into()));
        }
        match json.name()?.as_str() {
            "-inf" => Ok(Self::NegativeInfinity),
            "+inf" => Ok(Self::PositiveInfinity),
            _ => Err(json.expected("an integer, \"-inf\" or \"+inf\"")),
        }
    }

    /// A list of bounds, where an implicit one is wrapped in a list of its own.
    ///
    /// Not a `Dims`: optimised code tests the length of an absent one, which valgrind reports.
    fn read_all(member: Member) -> Result<Option<Vec<Self>>> {
        let read = |json: Json| match json.is_array() {
            true => Self::read(json.tuple::<1>("one implicit bound")?[0]),
            false => Self::read(json),
        };
        member.value.map(|list| Ok(list.per_axis(read)?.into_vec())).transpose()
    }
}

/// Each axis's inclusive lower and exclusive upper bound, in order but perhaps infinite.
pub(super) struct Bounds(Dims<(Bound, Bound)>);

impl Bounds {
    /// From the members inclusive min, exclusive max, inclusive max, shape and labels.
    pub fn read(members: [Member; 5], rank: Option<usize>) -> Result<Self> {
        let [lower, exclusive, inclusive, shape, labels] = members;
        let lower = Bound::read_all(lower)?;
        let uppers =
            [Bound::read_all(exclusive)?, Bound::read_all(inclusive)?, Bound::read_all(shape)?];
        if uppers.iter().flatten().count() > 1 {
            return Err(
                Reason::MultipleUpperBounds.because("give one of the maximums or the shape")
            );
        }
        let upper_rank = uppers.iter().flatten().next().map(Vec::len);
        let lower_rank = lower.as_ref().map(Vec::len);
        let rank = common_rank(&[upper_rank, lower_rank, rank, label_count(labels)?])?;
        let axis = |axis: usize| {
            let low = lower.as_ref().map_or(Bound::Finite(0), |lower| lower[axis]);
            let high =
                match (uppers.each_ref().map(|list| list.as_ref().map(|list| list[axis])), low) {
                    ([_, Some(Bound::Finite(last)), _], _) => Bound::Finite(last + 1),
                    ([_, _, Some(Bound::Finite(extent))], Bound::Finite(low)) => {
                        Bound::Finite(low + extent)
                    }
                    (given, _) => {
                        given.into_iter().flatten().next().unwrap_or(Bound::PositiveInfinity)
                    }
                };
            if low > high {
                let error = Reason::BoundsOutOfOrder.because("the lower bound is above the upper");
                return Err(error.on_axis(axis));
            }
            Ok((low, high))
        };
        (0..rank).map(axis).collect::<Result<_>>().map(Self)
    }

    pub fn domain(&self) -> Result<Domain> {
        let (mut origin, mut shape) = (Dims::new(), Dims::new());
        for (axis, bounds) in self.0.iter().enumerate() {
            let &(Bound::Finite(low), Bound::Finite(high)) = bounds else {
                return Err(
                    error!(Unsupported, "an unbounded domain is not supported").on_axis(axis)
                );
            };
            origin.push(low as i64);
            shape.push(check::fits("the extent", high - low).map_err(|error| error.on_axis(axis))?);
        }
        Domain::new(&origin, &shape)
    }
}
