//! What reads and writes share: options and targets.

use std::ffi::c_void;

use super::guard::guard;
use super::layout::zarrplan_layout;
use super::pointers::{handle, inputs, output};
use super::status::{zarrplan_error, zarrplan_status};
use super::transform::zarrplan_transform;
use crate::Layout;
use crate::error::{Result, error};
use crate::transfer::{Options, Target};
use crate::zarr::check_item_size;

/// Flag: a rewritten shard keeps all its old bytes where they are, and grows.
pub const ZARRPLAN_WRITE_APPEND: u32 = 1;

/// The settings of a read or a write. Start from zarrplan_layout_options.
#[repr(C)]
pub struct zarrplan_options {
    pub item_size: usize,
    /// The size of the groups of bytes to reverse between chunk and request, or 0.
    pub swap_size: usize,
    /// One item, as a request holds it. NULL means zeros.
    pub fill: *const c_void,
    /// Byte ranges of one object that are no further apart are fetched as one.
    pub max_gap: i64,
    /// The size up to which fetches are merged.
    pub max_fetch: i64,
    pub flags: u32,
}

/// The options for the array's data type and fill value, which NULL options stand for. `fill` stays
/// valid until the layout handle is freed. A fault in the type or value is PARSE, and a type without
/// a fixed size in whole bytes, or an unknown one, is UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_options(
    layout: Option<&zarrplan_layout>,
    out: *mut zarrplan_options,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let Options { item_size, swap_size, fill, max_gap, max_fetch, .. } =
            handle("layout", layout)?.0.options()?;
        let fill = fill.map_or(std::ptr::null(), |fill| fill.as_ptr().cast());
        let options = zarrplan_options { item_size, swap_size, fill, max_gap, max_fetch, flags: 0 };
        output("out", out)?.write(options);
        Ok(())
    })
}

#[inline(always)]
pub(super) unsafe fn open_options(
    layout: &Layout,
    options: *const zarrplan_options,
) -> Result<Options<'_>> {
    if options.is_null() {
        return layout.options();
    }
    let zarrplan_options { item_size, swap_size, fill, max_gap, max_fetch, flags } =
        inputs("options", options, 1)?[0];
    if flags & !ZARRPLAN_WRITE_APPEND != 0 {
        return Err(error!(InvalidArgument, "the transfer flags {flags} are unknown"));
    }
    check_item_size(item_size as u64)?;
    let fill = (!fill.is_null()).then(|| inputs("fill", fill.cast(), item_size)).transpose()?;
    Ok(Options { item_size, swap_size, fill, max_gap, max_fetch, append: flags != 0 })
}

/// One selection of the array, and where its cells lie in the request buffer.
#[repr(C)]
pub struct zarrplan_target {
    pub transform: *const zarrplan_transform,
    /// Bytes from the buffer's lowest address to position (0, ..., 0).
    pub offset: i64,
    /// Bytes by request axis, of any sign. NULL means C order. Zeros broadcast a value in a write.
    pub strides: *const i64,
}

#[inline(always)]
pub(super) unsafe fn open_targets<'a>(
    targets: *const zarrplan_target,
    count: usize,
) -> Result<impl ExactSizeIterator<Item = Result<Target<'a>>> + Clone> {
    crate::check::entries(&[count.try_into().unwrap_or(i64::MAX)])?;
    Ok(inputs("targets", targets, count)?.iter().map(
        #[inline(always)]
        |target| {
            let transform = &handle("a target's transform", target.transform.as_ref())?.0;
            let strides = (!target.strides.is_null())
                .then(|| inputs("a target's strides", target.strides, transform.request_rank()));
            Ok(Target { transform, offset: target.offset, strides: strides.transpose()? })
        },
    ))
}
