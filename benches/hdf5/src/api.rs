//! The part of `hdf5.h` that the worker calls, from version 1.10.3 on.

use std::ffi::{c_char, c_int, c_uint};

use anyhow::{Result, ensure};

pub type Id = i64;
type Sizes = *const u64;

pub const DEFAULT: Id = 0;
pub const ACC_TRUNC: c_uint = 2;
pub const SELECT_SET: c_int = 0;

unsafe extern "C" {
    pub static H5P_CLS_FILE_ACCESS_ID_g: Id;
    pub static H5P_CLS_DATASET_CREATE_ID_g: Id;
    pub static H5P_CLS_DATASET_ACCESS_ID_g: Id;
    pub static H5T_NATIVE_FLOAT_g: Id;

    pub fn H5open() -> c_int;
    pub fn H5Pcreate(class: Id) -> Id;
    pub fn H5Pset_fapl_core(list: Id, increment: usize, backing_store: bool) -> c_int;
    pub fn H5Pset_chunk(list: Id, rank: c_int, shape: Sizes) -> c_int;
    pub fn H5Pset_chunk_cache(list: Id, slots: usize, bytes: usize, preemption: f64) -> c_int;
    pub fn H5Fcreate(name: *const c_char, flags: c_uint, creation: Id, access: Id) -> Id;
    pub fn H5Screate_simple(rank: c_int, shape: Sizes, largest: Sizes) -> Id;
    pub fn H5Sselect_hyperslab(
        space: Id,
        operation: c_int,
        start: Sizes,
        stride: Sizes,
        count: Sizes,
        block: Sizes,
    ) -> c_int;
    pub fn H5Sselect_elements(space: Id, operation: c_int, count: usize, points: Sizes) -> c_int;
    pub fn H5Dcreate2(
        file: Id,
        name: *const c_char,
        item: Id,
        space: Id,
        link: Id,
        creation: Id,
        access: Id,
    ) -> Id;
    pub fn H5Dwrite_chunk(
        dataset: Id,
        transfer: Id,
        filters: u32,
        corner: Sizes,
        size: usize,
        bytes: *const u8,
    ) -> c_int;
    pub fn H5Dread(
        dataset: Id,
        item: Id,
        memory: Id,
        file: Id,
        transfer: Id,
        out: *mut u8,
    ) -> c_int;
}

/// A negative result is a failure, which HDF5 has described on stderr.
pub fn checked(result: impl Into<Id>) -> Result<Id> {
    let result = result.into();
    ensure!(result >= 0, "a call to HDF5 failed");
    Ok(result)
}
