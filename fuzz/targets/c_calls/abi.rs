//! The part of `zarrplan.h` that the target calls, with every handle type as one.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use zarrplan_fuzz::oracle::Fault;

pub type Raw = *mut c_void;
type Out = *mut Raw;
type List = *const i64;
type Report = *mut Error;

#[repr(C)]
pub struct Error {
    status: i32,
    axis: i32,
    bounds: [i64; 3],
    message: [u8; 480],
}

#[repr(C)]
pub struct Selector {
    pub kind: i32,
    pub dtype: i32,
    pub slice: [i64; 3],
    pub data: *const c_void,
    pub rank: usize,
    pub shape: List,
    pub strides: List,
}

#[repr(C)]
pub struct Map {
    pub kind: i32,
    pub dtype: i32,
    pub offset: i64,
    pub stride: i64,
    pub request_axis: usize,
    pub data: *const c_void,
    pub shape: List,
    pub strides: List,
}

pub const DTYPE_BOOL: i32 = 1;
pub const DTYPE_INT64: i32 = 5;
pub const NONE: i64 = i64::MIN;

/// Declares functions that return a status and end with the error.
macro_rules! fallible {
    ($($name:ident($($parameter:ty),*);)*) => {
        unsafe extern "C" { $(pub fn $name($(_: $parameter,)* _: Report) -> i32;)* }
    };
}

fallible! {
    zarrplan_grid_create_rectilinear(usize, List, *const usize, List, List, Out);
    zarrplan_grid_with_origin(Raw, usize, List, List, Out);
    zarrplan_transform_create(usize, List, List, Out);
    zarrplan_transform_create_from_maps(usize, List, List, usize, *const Map, Out);
    zarrplan_transform_domain(Raw, usize, *mut i64, *mut i64);
    zarrplan_transform_apply(Raw, usize, usize, List, usize, *mut i64);
    zarrplan_transform_select(Raw, usize, *const Selector, u32, Out);
    zarrplan_transform_select_text(Raw, *const u8, usize, u32, Out);
    zarrplan_transform_compose(Raw, Raw, Out);
    zarrplan_transform_permute(Raw, usize, List, Out);
    zarrplan_transform_translate_domain_to(Raw, usize, List, Out);
    zarrplan_transform_to_json(Raw, *mut u8, usize, *mut usize);
    zarrplan_transform_from_json(*const u8, usize, Out);
    zarrplan_plan_create(Raw, Raw, Out);
    zarrplan_plan_partition(Raw, Out);
    zarrplan_partition_row_count(Raw, *mut i64);
    zarrplan_partition_rows(Raw, i32, i64, usize, *mut i64, usize);
    zarrplan_partition_coverage(Raw, i64, usize, *mut u8);
    zarrplan_partition_subdivide(Raw, i64, usize, List, Out);
    zarrplan_partition_projection(Raw, i64, Out);
    zarrplan_projection_transforms(Raw, Out, Out);
    zarrplan_copier_create(Raw, usize, usize, List, usize, List, u32, Out);
    zarrplan_copier_gather(Raw, i64, *const u8, usize, *mut u8, usize);
    zarrplan_copier_scatter(Raw, i64, *mut u8, usize, *const u8, usize);
}

unsafe extern "C" {
    pub fn zarrplan_transform_request_rank(transform: Raw) -> usize;
    pub fn zarrplan_transform_storage_rank(transform: Raw) -> usize;
    pub fn zarrplan_partition_storage_rank(partition: Raw) -> usize;
    pub fn zarrplan_grid_free(grid: Raw);
    pub fn zarrplan_transform_free(transform: Raw);
    pub fn zarrplan_plan_free(plan: Raw);
    pub fn zarrplan_partition_free(partition: Raw);
    pub fn zarrplan_projection_free(projection: Raw);
    pub fn zarrplan_copier_free(copier: Raw);
}

pub struct Handle {
    pub raw: Raw,
    pub free: unsafe extern "C" fn(Raw),
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and is paired with the function that frees its type.
        unsafe { (self.free)(self.raw) }
    }
}

/// The first value's address, or NULL if there is none.
pub fn at<T>(values: &[T]) -> *const T {
    values.first().map_or(std::ptr::null(), |_| values.as_ptr())
}

/// Makes a call. A status that no input deserves, such as INTERNAL, is a finding.
pub fn outcome(call: impl FnOnce(Report) -> i32) -> Result<(), Fault> {
    let mut error = MaybeUninit::<Error>::zeroed();
    let status = call(error.as_mut_ptr());
    // SAFETY: any bytes are a valid `Error`.
    let error = unsafe { error.assume_init() };
    let message = std::ffi::CStr::from_bytes_until_nul(&error.message).unwrap().to_str().unwrap();
    assert_eq!((error.status, message.is_empty()), (status, status == 0));
    match status {
        0 => Ok(()),
        1 => Err(Fault::InvalidArgument),
        2 => Err(Fault::OutOfBounds),
        3 => Err(Fault::ShapeMismatch),
        4 => Err(Fault::Overflow),
        _ => panic!("status {status}: {message}"),
    }
}

/// Calls a function that can fail. Each pointer must be valid for the length that goes with it.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: as above.
        outcome(|error| unsafe { $function($($argument,)* error) })
    };
}

/// [`call`] for a function that makes a handle.
macro_rules! create {
    ($free:ident, $function:ident($($argument:expr),* $(,)?)) => {{
        let mut raw = std::ptr::dangling_mut();
        let outcome = call!($function($($argument,)* &raw mut raw));
        assert_eq!(raw.is_null(), outcome.is_err());
        outcome.map(|()| Handle { raw, free: $free })
    }};
}

pub(crate) use {call, create};
