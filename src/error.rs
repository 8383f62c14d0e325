//! The one error type, whose variants are the C statuses.

use std::fmt;

/// The result of any call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call was refused. The message names the axis, the value and the bound.
///
/// ```
/// use zarrplan::{Error, Mode, Transform};
///
/// let error = Transform::from_shape(&[10, 23])?.select_text("0, 57", Mode::NUMPY).unwrap_err();
/// assert!(matches!(error, Error::OutOfBounds { value: 57, lower: 0, upper: 23, .. }));
/// assert_eq!(error.axis(), Some(1));
/// assert_eq!(error.to_string(), "axis 1: index 57 is out of bounds [0, 23)");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument that makes no sense, such as a negative extent or a short buffer.
    #[error("{}{message}", Prefix::before(message, axis))]
    #[non_exhaustive]
    InvalidArgument {
        /// The axis at fault.
        axis: Option<usize>,
        /// What is wrong.
        message: String,
    },
    /// An index, coordinate, chunk or row that does not exist.
    #[error("{}{}{what} {value} is out of bounds [{lower}, {upper})", Location(location), Prefix(*axis))]
    #[non_exhaustive]
    OutOfBounds {
        /// The axis at fault.
        axis: Option<usize>,
        /// The kind of value, such as "index" or "row".
        what: &'static str,
        /// The value as given.
        value: i128,
        /// The first valid value.
        lower: i64,
        /// One past the last valid value.
        upper: i64,
        /// The stored array, if the call was about one.
        location: Option<Box<str>>,
    },
    /// Ranks or shapes that disagree.
    #[error("{}{message}", Prefix::before(message, axis))]
    #[non_exhaustive]
    ShapeMismatch {
        /// The axis at fault.
        axis: Option<usize>,
        /// What disagrees.
        message: String,
    },
    /// The exact result does not fit its integer type.
    #[error("{}{message}", Prefix::before(message, axis))]
    #[non_exhaustive]
    Overflow {
        /// The axis at fault.
        axis: Option<usize>,
        /// What does not fit.
        message: String,
    },
    /// Input past a documented limit.
    #[error("{}{what} is {found}, past the limit of {limit}", Location(location))]
    #[non_exhaustive]
    Limit {
        /// What was counted.
        what: &'static str,
        /// The count, saturated.
        found: u64,
        /// The highest count allowed.
        limit: u64,
        /// The stored array or object, if the call was about one.
        location: Option<Box<str>>,
    },
    /// An allocation failed.
    #[error("out of memory: cannot allocate {bytes} bytes")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size asked for, saturated.
        bytes: usize,
    },
    /// Malformed metadata, JSON, selection text or shard index.
    #[error("{}{message}", Prefix::before(message, axis))]
    #[non_exhaustive]
    Parse {
        /// The axis at fault.
        axis: Option<usize>,
        /// What is malformed.
        message: String,
    },
    /// Well formed, but an extension that is not implemented.
    #[error("{}{message}", Prefix::before(message, axis))]
    #[non_exhaustive]
    Unsupported {
        /// The axis at fault.
        axis: Option<usize>,
        /// The extension, by name.
        message: String,
    },
    /// A fault of the library's own, which was caught before it did harm.
    #[error("{}{message}", Prefix::before(message, axis))]
    #[non_exhaustive]
    Internal {
        /// The axis at fault.
        axis: Option<usize>,
        /// What was found.
        message: String,
    },
    /// The store failed.
    #[error("{}{message}", Prefix::before(message, axis))]
    #[non_exhaustive]
    Io {
        /// The axis at fault.
        axis: Option<usize>,
        /// The location, the key and the cause.
        message: String,
    },
    /// There is no such array, group, attribute or object.
    #[error("{}{message}", Prefix::before(message, axis))]
    #[non_exhaustive]
    NotFound {
        /// The axis at fault.
        axis: Option<usize>,
        /// What was looked for, and where.
        message: String,
    },
    /// An array, a group or an appender is already there.
    #[error("{}{message}", Prefix::before(message, axis))]
    #[non_exhaustive]
    Exists {
        /// The axis at fault.
        axis: Option<usize>,
        /// What is there.
        message: String,
    },
    /// A monitor asked for the call to stop.
    #[error("the call was cancelled")]
    Cancelled,
}

/// Builds an error that carries a message: `error!(Parse, "bad {x}")`. It takes its arguments by
/// value and out of line, so that a check which passes can keep them in registers.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::out_of_line(move || {
            $crate::error::Error::$kind { axis: None, message: format!($($message)+) }
        })
    };
}
pub(crate) use error;

#[cold]
#[inline(never)]
pub(crate) fn out_of_line(make: impl FnOnce() -> Error) -> Error {
    make()
}

/// The `axis` field of whichever variant has one.
macro_rules! axis_field {
    ($error:expr) => {
        match $error {
            Error::InvalidArgument { axis, .. }
            | Error::OutOfBounds { axis, .. }
            | Error::ShapeMismatch { axis, .. }
            | Error::Overflow { axis, .. }
            | Error::Parse { axis, .. }
            | Error::Unsupported { axis, .. }
            | Error::Internal { axis, .. }
            | Error::Io { axis, .. }
            | Error::NotFound { axis, .. }
            | Error::Exists { axis, .. } => Some(axis),
            Error::Limit { .. } | Error::OutOfMemory { .. } | Error::Cancelled => None,
        }
    };
}

impl Error {
    /// The `Io` error for a failure of a store of the caller's own.
    pub fn io(cause: impl fmt::Display) -> Self {
        Self::Io { axis: None, message: cause.to_string() }
    }

    /// The `Parse` error for bytes that a codec of the caller's own finds damaged.
    pub fn parse(cause: impl fmt::Display) -> Self {
        Self::Parse { axis: None, message: cause.to_string() }
    }

    /// The axis at fault: a request axis when selecting, a storage axis when partitioning.
    pub fn axis(&self) -> Option<usize> {
        axis_field!(self).copied().flatten()
    }

    #[cold]
    pub(crate) fn on_axis(mut self, number: usize) -> Self {
        if let Some(axis) = axis_field!(&mut self) {
            *axis = Some(number);
        }
        self
    }

    /// Puts the place of the fault, such as a location or a key, before the message.
    #[cfg(feature = "arrays")]
    #[cold]
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        let axis = self.axis();
        if let Self::OutOfBounds { location, .. } | Self::Limit { location, .. } = &mut self {
            location.get_or_insert_with(|| place.to_string().into());
        } else if let Some(message) = self.message_mut() {
            *message = format!("{place}: {}{message}", Prefix::before(message, &axis));
        }
        self
    }

    #[cfg(feature = "arrays")]
    pub(crate) fn message_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::InvalidArgument { message, .. }
            | Self::ShapeMismatch { message, .. }
            | Self::Overflow { message, .. }
            | Self::Parse { message, .. }
            | Self::Unsupported { message, .. }
            | Self::Internal { message, .. }
            | Self::Io { message, .. }
            | Self::NotFound { message, .. }
            | Self::Exists { message, .. } => Some(message),
            _ => None,
        }
    }

    #[cold]
    pub(crate) fn outside(what: &'static str, value: impl Into<i128>, valid: Interval) -> Self {
        let (lower, upper) = (valid.start, valid.end);
        Self::OutOfBounds { axis: None, what, value: value.into(), lower, upper, location: None }
    }

    #[cold]
    pub(crate) fn limit(what: &'static str, found: u64, limit: u64) -> Self {
        Self::Limit { what, found, limit, location: None }
    }
}

/// A half-open range of coordinates, chunks or rows.
pub(crate) type Interval = std::ops::Range<i64>;

struct Prefix(Option<usize>);

impl Prefix {
    /// A message that must start with a reason code or a location names its axis after that.
    fn before(message: &str, axis: &Option<usize>) -> Self {
        Self(axis.filter(|_| !message.contains(": axis ")))
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |axis| write!(f, "axis {axis}: "))
    }
}

struct Location<'a>(&'a Option<Box<str>>);

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map_or(Ok(()), |location| write!(f, "{location}: "))
    }
}
