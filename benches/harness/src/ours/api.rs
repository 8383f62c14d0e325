//! The part of `zarrplan.h` that the benchmarks call, loaded at run time.

use std::env;
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use anyhow::{Context, Result, anyhow};
use libloading::Library;

pub const DTYPE_BOOL: i32 = 1;
pub const DTYPE_INT64: i32 = 5;
pub const NONE: i64 = i64::MIN;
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

pub type Raw = *mut c_void;
type Ints = *const i64;

/// Fallible functions are listed without their last parameter, the error, and their status.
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
            unsafe fn bind(library: &'static Library) -> Result<Self> {
                // SAFETY: the caller vouches that the library has these signatures.
                unsafe {
                    Ok(Self {
                        $($fallible: *library.get(concat!("zarrplan_", stringify!($fallible)))?,)*
                        $($plain: *library.get(concat!("zarrplan_", stringify!($plain)))?,)*
                    })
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
        transform_permute(Raw, usize, Ints, *mut Raw);
        transform_slice(Raw, usize, Ints, Ints, Ints, *mut Raw);
        transform_blocks(Raw, usize, Ints, Ints, Ints, Ints, *mut Raw);
        transform_create(usize, Ints, Ints, *mut Raw);
        transform_select(Raw, usize, *const Selector, u32, *mut Raw);
        plan_create(Raw, Raw, *mut Raw);
        plan_partition(Raw, *mut Raw);
        partition_from_slice(Raw, usize, Ints, Ints, Ints, *mut Raw);
        partition_row_count(Raw, *mut i64);
        partition_column(Raw, usize, i32, *mut Column);
        partition_rows(Raw, i32, i64, usize, *mut i64, usize);
        partition_subdivide(Raw, i64, usize, Ints, *mut Raw);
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
        copier_free(Raw);
    }
}

impl Api {
    /// Loads the library that `ZARRPLAN_LIBRARY` names, for the life of the process.
    pub fn load() -> Result<&'static Self> {
        let path = env::var_os("ZARRPLAN_LIBRARY").context("ZARRPLAN_LIBRARY is not set")?;
        // SAFETY: the user names a build of zarrplan, whose interface is frozen.
        let api = unsafe { Self::bind(Box::leak(Box::new(Library::new(path)?)))? };
        Ok(Box::leak(Box::new(api)))
    }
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
    anyhow!("{}", message.to_string_lossy())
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
