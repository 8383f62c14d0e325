//! Statuses, the error struct and the version.

use std::ffi::c_char;

use crate::Error;

/// ZARRPLAN_OK, or one of the ZARRPLAN_ERROR_ constants. A later release may add more.
pub type zarrplan_status = i32;

pub const ZARRPLAN_OK: zarrplan_status = 0;
/// NULL, an unknown constant, a bad grid or a short buffer.
pub const ZARRPLAN_ERROR_INVALID_ARGUMENT: zarrplan_status = 1;
/// An index, row or table that does not exist.
pub const ZARRPLAN_ERROR_OUT_OF_BOUNDS: zarrplan_status = 2;
/// Ranks, broadcast shapes or a mask's shape disagree.
pub const ZARRPLAN_ERROR_SHAPE_MISMATCH: zarrplan_status = 3;
/// The exact result does not fit its integer type.
pub const ZARRPLAN_ERROR_OVERFLOW: zarrplan_status = 4;
/// Past a documented limit.
pub const ZARRPLAN_ERROR_LIMIT: zarrplan_status = 5;
pub const ZARRPLAN_ERROR_OUT_OF_MEMORY: zarrplan_status = 6;
/// Malformed metadata, JSON or selection text, or damaged stored bytes.
pub const ZARRPLAN_ERROR_PARSE: zarrplan_status = 7;
/// Well formed, but an extension that is not implemented.
pub const ZARRPLAN_ERROR_UNSUPPORTED: zarrplan_status = 8;
/// A caught panic or a failed self-check: always a bug in the library.
pub const ZARRPLAN_ERROR_INTERNAL: zarrplan_status = 9;
/// The store failed.
pub const ZARRPLAN_ERROR_IO: zarrplan_status = 10;
/// There is no such array, group, attribute or object.
pub const ZARRPLAN_ERROR_NOT_FOUND: zarrplan_status = 11;
/// An array, a group or an appender is already there.
pub const ZARRPLAN_ERROR_EXISTS: zarrplan_status = 12;
/// A monitor asked for the call to stop.
pub const ZARRPLAN_ERROR_CANCELLED: zarrplan_status = 13;

/// The most axes that a grid, a request or an index array can have.
pub const ZARRPLAN_MAX_RANK: usize = 64;
const _: () = assert!(ZARRPLAN_MAX_RANK == crate::MAX_RANK);

/// Why a call failed. The caller owns it, and it is written only on failure.
#[repr(C)]
pub struct zarrplan_error {
    pub status: zarrplan_status,
    /// The axis at fault, or -1: the selected transform's request axis when selecting, and the
    /// storage axis when partitioning.
    pub axis: i32,
    /// For OUT_OF_BOUNDS, the value as given (saturated) and the valid range [lower, upper), so
    /// that a binding can word its own message; otherwise 0. A range blames its first bad end.
    pub value: i64,
    pub lower: i64,
    pub upper: i64,
    /// UTF-8, NUL-terminated, and cut at a character boundary.
    pub message: [c_char; 480],
}

impl zarrplan_error {
    pub(super) fn new(status: zarrplan_status, text: &str) -> Self {
        let mut message = [0; 480];
        let text = crate::text::prefix(text, message.len() - 1);
        message.iter_mut().zip(text.bytes()).for_each(|(to, byte)| *to = byte as c_char);
        Self { status, axis: -1, value: 0, lower: 0, upper: 0, message }
    }
}

impl From<Error> for zarrplan_error {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::InvalidArgument { .. } => ZARRPLAN_ERROR_INVALID_ARGUMENT,
            Error::OutOfBounds { .. } => ZARRPLAN_ERROR_OUT_OF_BOUNDS,
            Error::ShapeMismatch { .. } => ZARRPLAN_ERROR_SHAPE_MISMATCH,
            Error::Overflow { .. } => ZARRPLAN_ERROR_OVERFLOW,
            Error::Limit { .. } => ZARRPLAN_ERROR_LIMIT,
            Error::OutOfMemory { .. } => ZARRPLAN_ERROR_OUT_OF_MEMORY,
            Error::Parse { .. } => ZARRPLAN_ERROR_PARSE,
            Error::Unsupported { .. } => ZARRPLAN_ERROR_UNSUPPORTED,
            Error::Internal { .. } => ZARRPLAN_ERROR_INTERNAL,
            Error::Io { .. } => ZARRPLAN_ERROR_IO,
            Error::NotFound { .. } => ZARRPLAN_ERROR_NOT_FOUND,
            Error::Exists { .. } => ZARRPLAN_ERROR_EXISTS,
            Error::Cancelled => ZARRPLAN_ERROR_CANCELLED,
        };
        // Worded on the stack, since memory may have run out.
        let mut text = [0; 512];
        super::pointers::format_into(&mut text, &error, |byte| byte);
        let text = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let mut report = Self::new(status, text.trim_end_matches('\0'));
        report.axis = error.axis().map_or(-1, |axis| axis as i32);
        if let Error::OutOfBounds { value, lower, upper, .. } = error {
            report.value = value.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
            (report.lower, report.upper) = (lower, upper);
        }
        report
    }
}

/// The library's version, as "major.minor.patch", in static storage. It serves any program whose
/// header has the same major number and is no newer.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The name of a status, such as "OUT_OF_BOUNDS", or "UNKNOWN", in static storage.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_status_name(status: zarrplan_status) -> *const c_char {
    let name = match status {
        ZARRPLAN_OK => c"OK",
        ZARRPLAN_ERROR_INVALID_ARGUMENT => c"INVALID_ARGUMENT",
        ZARRPLAN_ERROR_OUT_OF_BOUNDS => c"OUT_OF_BOUNDS",
        ZARRPLAN_ERROR_SHAPE_MISMATCH => c"SHAPE_MISMATCH",
        ZARRPLAN_ERROR_OVERFLOW => c"OVERFLOW",
        ZARRPLAN_ERROR_LIMIT => c"LIMIT",
        ZARRPLAN_ERROR_OUT_OF_MEMORY => c"OUT_OF_MEMORY",
        ZARRPLAN_ERROR_PARSE => c"PARSE",
        ZARRPLAN_ERROR_UNSUPPORTED => c"UNSUPPORTED",
        ZARRPLAN_ERROR_INTERNAL => c"INTERNAL",
        ZARRPLAN_ERROR_IO => c"IO",
        ZARRPLAN_ERROR_NOT_FOUND => c"NOT_FOUND",
        ZARRPLAN_ERROR_EXISTS => c"EXISTS",
        ZARRPLAN_ERROR_CANCELLED => c"CANCELLED",
        _ => c"UNKNOWN",
    };
    name.as_ptr()
}
