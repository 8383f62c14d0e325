//! The part of `zarrplan.h` that the benchmarks call, loaded at run time.

use std::env;
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use anyhow::{Context, Result};
use libloading::Library;

use crate::worker::Refusal;

pub const DTYPE_BOOL: i32 = 1;
pub const DTYPE_INT64: i32 = 5;
pub const NONE: i64 = i64::MIN;
pub const MAP_AFFINE: i32 = 2;
pub const SELECTOR_INDEX: i32 = 1;
pub const SELECTOR_SLICE: i32 = 2;
pub const SELECTOR_ARRAY: i32 = 5;
pub const SELECTOR_RANGES: i32 = 7;
pub const SELECT_NUMPY: u32 = 0;
pub const SELECT_OUTER: u32 = 1;
pub const SELECT_VECTORIZED: u32 = 2;
pub const COLUMN_CHUNK: i32 = 1;
pub const COLUMN_CHUNK_EXTENT: i32 = 3;
pub const COLUMN_POINTER: i32 = 9;
pub const COLUMN_LOCAL: i32 = 11;
pub const COLUMN_POSITIONS: i32 = 12;
pub const WRITE_APPEND: u32 = 1;
pub const SEGMENT_OLD: i64 = -1;
pub const SEGMENT_INDEX: i64 = -2;

#[repr(C)]
pub struct Error {
    status: i32,
    axis: i32,
    value: i64,
    lower: i64,
    upper: i64,
    message: [c_char; 480],
}

#[repr(C)]
pub struct Selector {
    pub kind: i32,
    pub dtype: i32,
    pub start: i64,
    pub stop: i64,
    pub step: i64,
    pub data: *const c_void,
    pub rank: usize,
    pub shape: *const i64,
    pub strides: *const i64,
}

#[repr(C)]
pub struct Column {
    pub data: *const i64,
    pub length: usize,
    pub width: usize,
    dtype: i32,
}

#[repr(C)]
pub struct Map {
    pub kind: i32,
    pub dtype: i32,
    pub offset: i64,
    pub stride: i64,
    pub request_axis: usize,
    pub data: *const c_void,
    pub shape: Ints,
    pub strides: Ints,
}

#[repr(C)]
pub struct Options {
    item_size: usize,
    swap_size: usize,
    fill: *const c_void,
    pub max_gap: i64,
    max_fetch: i64,
    pub flags: u32,
}

#[repr(C)]
pub struct Target {
    pub transform: Raw,
    pub offset: i64,
    pub strides: Ints,
}

#[repr(C)]
pub struct ChunkBuffer {
    pub bytes: *mut u8,
    pub size: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct Step {
    kind: i32,
    level: usize,
    pub offset: i64,
    pub size: i64,
    result_size: i64,
    pub direct_offset: i64,
}

#[repr(C)]
#[derive(Default)]
pub struct Part {
    kind: i32,
    pub needs_old: i32,
    level: usize,
    offset: i64,
    size: i64,
    pub chunk_size: i64,
    pub index_offset: i64,
    pub index_size: i64,
}

#[repr(C)]
#[derive(Clone, Default)]
pub struct Segment {
    pub source: i64,
    pub offset: i64,
    pub size: i64,
}

pub type Raw = *mut c_void;
type Ints = *const i64;

/// Fallible functions are listed without their last parameter, the error, and their status. One
/// that the library lacks fails when called. A plain one that it lacks is never reached, since it
/// takes a handle.
macro_rules! api {
    (
        fallible { $($fallible:ident($($parameter:ty),*);)* }
        plain { $($plain:ident($($input:ty),*) $(-> $output:ty)?;)* }
    ) => {
        pub struct Api {
            $(pub(super) $fallible: unsafe extern "C" fn($($parameter,)* *mut Error) -> i32,)*
            $(pub(super) $plain: unsafe extern "C" fn($($input),*) $(-> $output)?,)*
        }

        impl Api {
            unsafe fn bind(library: &'static Library) -> Self {
                $(unsafe extern "C" fn $fallible($(_: $parameter,)* error: *mut Error) -> i32 {
                    // SAFETY: `call` passes an error.
                    unsafe { lacking(stringify!($fallible), error) }
                })*
                $(unsafe extern "C" fn $plain($(_: $input),*) $(-> $output)? {
                    unreachable!("the library lacks zarrplan_{}", stringify!($plain))
                })*
                // SAFETY: the caller vouches that the library has these signatures.
                unsafe {
                    Self {
                        $($fallible: symbol(library, stringify!($fallible), $fallible as _),)*
                        $($plain: symbol(library, stringify!($plain), $plain as _),)*
                    }
                }
            }
        }
    };
}

api! {
    fallible {
        grid_create(usize, Ints, Ints, *mut Raw);
        grid_create_rectilinear(usize, Ints, *const usize, Ints, Ints, *mut Raw);
        grid_create_from_edges(usize, *const usize, Ints, *mut Raw);
        grid_resize(Raw, usize, Ints, *mut Raw);
        grid_axis_chunks(Raw, usize, i32, i64, usize, *mut i64);
        layout_from_json(*const u8, usize, *mut Raw);
        layout_options(Raw, *mut Options);
        layout_gather(Raw, *const Options, usize, *const Target, usize, *const ChunkBuffer, *mut u8, usize);
        layout_scatter(Raw, *const Options, usize, *const Target, usize, *const ChunkBuffer, *const u8, usize, *mut usize, *mut usize);
        transform_create_from_maps(usize, Ints, Ints, usize, *const Map, *mut Raw);
        transform_permute(Raw, usize, Ints, *mut Raw);
        transform_slice(Raw, usize, Ints, Ints, Ints, *mut Raw);
        transform_blocks(Raw, usize, Ints, Ints, Ints, Ints, *mut Raw);
        transform_create(usize, Ints, Ints, *mut Raw);
        transform_select(Raw, usize, *const Selector, u32, *mut Raw);
        transform_domain(Raw, usize, *mut i64, *mut i64);
        transform_apply(Raw, usize, usize, Ints, usize, *mut i64);
        plan_create(Raw, Raw, *mut Raw);
        plan_partition(Raw, *mut Raw);
        partition_from_slice(Raw, usize, Ints, Ints, Ints, *mut Raw);
        partition_row_count(Raw, *mut i64);
        partition_column(Raw, usize, i32, *mut Column);
        partition_rows(Raw, i32, i64, usize, *mut i64, usize);
        partition_subdivide(Raw, i64, usize, Ints, *mut Raw);
        partition_projection(Raw, i64, *mut Raw);
        projection_transforms(Raw, *mut Raw, *mut Raw);
        copier_create(Raw, usize, usize, Ints, usize, Ints, u32, *mut Raw);
        copier_gather(Raw, i64, *const u8, usize, *mut u8, usize);
        copier_scatter(Raw, i64, *mut u8, usize, *const u8, usize);
        copier_fill(Raw, i64, *const u8, *mut u8, usize);
        read_create(Raw, *const Options, usize, *const Target, *mut Raw);
        read_step(Raw, i64, *mut Step);
        read_key(Raw, i64, *mut u8, usize, *mut usize);
        read_advance(Raw, i64, *const u8, i64, *mut u8, usize, *mut Raw);
        write_create(Raw, *const Options, usize, *const Target, *mut Raw);
        write_part(Raw, i64, *mut Part);
        write_key(Raw, i64, *mut u8, usize, *mut usize);
        write_chunk(Raw, i64, i32, *mut u8, usize, *const u8, usize, *mut i32);
        write_open(Raw, i64, *const u8, usize, i64, *mut Raw);
        write_assemble(Raw, usize, Ints, *mut u8, usize, *mut Segment, usize, *mut usize);
    }
    plain {
        read_step_count(Raw) -> i64;
        write_part_count(Raw) -> i64;
        layout_free(Raw);
        read_free(Raw);
        write_free(Raw);
        partition_request_rank(Raw) -> usize;
        partition_table_count(Raw) -> usize;
        grid_free(Raw);
        transform_free(Raw);
        plan_free(Raw);
        partition_free(Raw);
        projection_free(Raw);
        copier_free(Raw);
    }
}

impl Api {
    /// Loads the library that `ZARRPLAN_LIBRARY` names, for the life of the process.
    pub fn load() -> Result<&'static Self> {
        let path = env::var_os("ZARRPLAN_LIBRARY").context("ZARRPLAN_LIBRARY is not set")?;
        // SAFETY: the user names a build of zarrplan, whose interface is frozen.
        let api = unsafe { Self::bind(Box::leak(Box::new(Library::new(path)?))) };
        Ok(Box::leak(Box::new(api)))
    }
}

unsafe fn symbol<F: Copy>(library: &Library, name: &str, otherwise: F) -> F {
    // SAFETY: the caller vouches for the type.
    unsafe { library.get(format!("zarrplan_{name}").as_str()).map_or(otherwise, |found| *found) }
}

unsafe fn lacking(name: &str, error: *mut Error) -> i32 {
    const UNSUPPORTED: i32 = 8;
    let text = format!("this build has no zarrplan_{name}\0");
    // SAFETY: the caller vouches for the error, whose message has room for any name.
    unsafe { text.as_ptr().copy_to((&raw mut (*error).message).cast(), text.len()) };
    UNSUPPORTED
}

/// Makes a fallible call, given the error to pass.
#[inline(always)]
pub fn call(function: impl FnOnce(*mut Error) -> i32) -> Result<()> {
    let mut error = MaybeUninit::uninit();
    match function(error.as_mut_ptr()) {
        0 => Ok(()),
        // SAFETY: a call that fails writes a terminated message.
        _ => Err(unsafe { failure(error.as_ptr()) }),
    }
}

#[cold]
unsafe fn failure(error: *const Error) -> anyhow::Error {
    // SAFETY: the caller vouches for the message.
    let message = unsafe { CStr::from_ptr((&raw const (*error).message).cast()) };
    Refusal(message.to_string_lossy().into()).into()
}

/// A handle of any type, freed when dropped.
pub struct Handle {
    pub raw: Raw,
    free: unsafe extern "C" fn(Raw),
}

impl Handle {
    /// # Safety
    /// `free` must be the function that frees what `create` makes.
    #[inline(always)]
    pub unsafe fn new(
        free: unsafe extern "C" fn(Raw),
        create: impl FnOnce(*mut Raw, *mut Error) -> i32,
    ) -> Result<Self> {
        let mut raw = ptr::null_mut();
        call(|error| create(&mut raw, error))?;
        Ok(Self { raw, free })
    }

    /// # Safety
    /// `free` must be the function that frees `raw`, which has no other owner.
    pub unsafe fn adopt(raw: Raw, free: unsafe extern "C" fn(Raw)) -> Self {
        Self { raw, free }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and came with its function.
        unsafe { (self.free)(self.raw) }
    }
}
