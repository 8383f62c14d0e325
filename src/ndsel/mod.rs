//! The JSON form of a transform: ndsel 1.0-draft.2, whose `transform` kind is TensorStore's
//! `IndexTransform` JSON. What any release wrote, every later one must read.

mod bounds;
mod maps;
mod read;
mod write;

use std::fmt::Display;

use crate::error::{Error, Result, error};
use crate::json::{Json, Member};
use crate::kernel::Dims;
use crate::transform::Transform;

impl Transform {
    /// Reads an ndsel message of any kind, or TensorStore's `IndexTransform` JSON, which has none.
    /// Implicit bounds count as explicit, and labels are dropped.
    ///
    /// A malformed message is `Parse`, and starts with ndsel's reason code. An unbounded domain is
    /// `Unsupported`.
    ///
    /// ```
    /// use zarrplan::Transform;
    ///
    /// let view = Transform::from_json(r#"{"kind": "slice", "start": [10], "stop": [20], "step": [2]}"#)?;
    /// assert_eq!(view.to_string(), "{[5, 10)} -> (0 + 2 * x0)");
    /// assert_eq!(Transform::from_json(view.to_json()?)?, view);
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        crate::json::parse(json.as_ref(), "the transform", read::message).map_err(|error| {
            let Error::Parse { axis, message } = error else { return error };
            let coded = message.split_once(": ").filter(|(code, _)| REASONS.contains(code));
            let (code, detail) = coded.unwrap_or(("invalid_json", &message));
            let place = axis.map(|axis| format!("axis {axis}: ")).unwrap_or_default();
            Error::Parse { axis, message: format!("{code}: {place}{detail}") }
        })
    }

    /// ndsel's canonical body, without `kind`, which TensorStore reads too. Ranges are spelled
    /// out, and text that would be longer than 256 MiB is `Limit`.
    pub fn to_json(&self) -> Result<String> {
        crate::text::to_string(self.json()?)
    }

    pub(crate) fn json(&self) -> Result<impl Display> {
        write::body(self)
    }
}

/// ndsel's reason codes, but for `invalid_json`, which is any other fault.
#[derive(Clone, Copy)]
enum Reason {
    UnknownKind,
    UnknownField,
    MultipleUpperBounds,
    BoundsOutOfOrder,
    OutputMapConflict,
    RankMismatch,
    StepZero,
}

/// In the order of [`Reason`].
const REASONS: [&str; 7] = [
    "unknown_kind",
    "unknown_field",
    "multiple_upper_bounds",
    "bounds_out_of_order",
    "output_map_conflict",
    "rank_mismatch",
    "step_zero",
];

impl Reason {
    fn because(self, detail: impl Display) -> Error {
        error!(Parse, "{}: {detail}", REASONS[self as usize])
    }
}

/// The members of an object that may have no others.
fn only<'a, const N: usize>(json: Json<'a>, names: [&'static str; N]) -> Result<[Member<'a>; N]> {
    match json.members(names)? {
        (members, None) => Ok(members),
        (_, Some(name)) => {
            Err(Reason::UnknownField.because(format!("\"{name}\" is none of {names:?}")))
        }
    }
}

/// The one length that all of a message's lists have, or 0 if it has none.
fn common_rank(lengths: &[Option<usize>]) -> Result<usize> {
    let given: Dims<usize> = lengths.iter().filter_map(|&length| length).collect();
    let rank = given.first().copied().unwrap_or(0);
    match given.iter().find(|&&length| length != rank) {
        Some(other) => Err(Reason::RankMismatch.because(format!("ranks {rank} and {other}"))),
        None => crate::check::rank(rank).map(|()| rank),
    }
}

/// The number of labels, if they are given.
fn label_count(labels: Member) -> Result<Option<usize>> {
    labels.value.map(|labels| Ok(labels.per_axis(Json::name)?.len())).transpose()
}
