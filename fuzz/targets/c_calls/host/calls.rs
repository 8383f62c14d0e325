//! Making a call. Each pointer must be valid for the length that goes with it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::mem::MaybeUninit;

use super::abi::{Error, Raw};
use crate::oracle::Fault;

thread_local! {
    /// In a test, the functions that have succeeded.
    pub static REACHED: RefCell<BTreeSet<&'static str>> = RefCell::default();
}

pub fn reach(function: &'static str) {
    if cfg!(test) {
        REACHED.with_borrow_mut(|reached| reached.insert(function));
    }
}

pub struct Handle {
    pub raw: Raw,
    pub free: fn(Raw),
}

impl Drop for Handle {
    fn drop(&mut self) {
        (self.free)(self.raw);
    }
}

/// The first value's address, or NULL if there is none.
pub fn at<T>(values: &[T]) -> *const T {
    values.first().map_or(std::ptr::null(), |_| values.as_ptr())
}

/// Copies an array that the library lends.
pub fn borrowed<T: Copy>(start: *const T, length: usize) -> Vec<T> {
    // SAFETY: the library promises that many values, and the sanitizer checks it.
    (0..length).map(|i| unsafe { start.add(i).read() }).collect()
}

/// The lists that a call writes.
pub fn lists<const N: usize>(
    length: usize,
    call: impl FnOnce([*mut i64; N]) -> Result<(), Fault>,
) -> [Vec<i64>; N] {
    let mut lists = std::array::from_fn(|_| vec![i64::MIN; length]);
    call(lists.each_mut().map(|list| list.as_mut_ptr())).unwrap();
    lists
}

/// Makes a call. A status that no input deserves, such as INTERNAL, is a finding.
pub fn outcome(name: &'static str, call: impl FnOnce(*mut Error) -> i32) -> Result<(), Fault> {
    let mut error = MaybeUninit::<Error>::zeroed();
    let status = call(error.as_mut_ptr());
    // SAFETY: any bytes are a valid `Error`.
    let error = unsafe { error.assume_init() };
    let message = std::ffi::CStr::from_bytes_until_nul(&error.message).unwrap().to_str().unwrap();
    assert_eq!((error.status, message.is_empty()), (status, status == 0));
    match status {
        0 => {
            reach(name);
            Ok(())
        }
        1 => Err(Fault::InvalidArgument),
        2 => Err(Fault::OutOfBounds),
        3 => Err(Fault::ShapeMismatch),
        4 => Err(Fault::Overflow),
        7 => Err(Fault::Parse),
        _ => panic!("{name} gave status {status}: {message}"),
    }
}

/// Calls a function that cannot fail.
macro_rules! ask {
    ($function:ident($($argument:expr),*)) => {{
        reach(stringify!($function));
        // SAFETY: as above.
        unsafe { $function($($argument),*) }
    }};
}

/// Calls a function that can.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: as above.
        outcome(stringify!($function), |error| unsafe { $function($($argument,)* error) })
    };
}

/// [`call`] for a function whose last output is a number or a struct.
macro_rules! get {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut out = std::mem::MaybeUninit::uninit();
        // SAFETY: a call that succeeds has written it.
        call!($function($($argument,)* out.as_mut_ptr())).map(|()| unsafe { out.assume_init() })
    }};
}

/// The text that a function writes, into exactly the room that it asks for.
macro_rules! text {
    ($function:ident($($argument:expr),*)) => {{
        let length = get!($function($($argument,)* std::ptr::null_mut(), 0)).unwrap();
        let mut text = vec![1; length + 1];
        assert_eq!(get!($function($($argument,)* text.as_mut_ptr(), length + 1)), Ok(length));
        assert_eq!(text.pop(), Some(0));
        String::from_utf8(text).unwrap()
    }};
}

/// Takes over a handle.
macro_rules! own {
    ($free:ident, $raw:expr) => {
        Handle { raw: $raw, free: |raw| ask!($free(raw)) }
    };
}

/// [`call`] for a function that makes a handle.
macro_rules! create {
    ($free:ident, $function:ident($($argument:expr),* $(,)?)) => {{
        let mut raw = std::ptr::dangling_mut();
        let outcome = call!($function($($argument,)* &raw mut raw));
        assert_eq!(raw.is_null(), outcome.is_err());
        outcome.map(|()| own!($free, raw))
    }};
}

macro_rules! transform {
    ($($call:tt)*) => { create!(zarrplan_transform_free, $($call)*) };
}

pub(crate) use {ask, call, create, get, own, text, transform};
