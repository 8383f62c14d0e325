//! Handles that are a reference-counted value itself, and so cost no allocation of their own.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::pointers::{handle, output};
use crate::Result;

/// A handle type `H` whose pointers come from an `Arc<H::Value>`.
pub(super) trait Shared {
    type Value;
}

#[inline(always)]
pub(super) unsafe fn borrow<H: Shared>(
    name: &str,
    pointer: *const H,
) -> Result<ManuallyDrop<Arc<H::Value>>> {
    handle(name, peek(pointer))?;
    Ok(ManuallyDrop::new(Arc::from_raw(pointer.cast())))
}

#[inline(always)]
pub(super) unsafe fn peek<'a, H: Shared>(pointer: *const H) -> Option<&'a H::Value> {
    pointer.cast::<H::Value>().as_ref()
}

/// Sets `*out` to NULL, and then to what `make` gives, if anything.
#[inline(always)]
pub(super) unsafe fn give<H: Shared>(
    out: *mut *mut H,
    make: impl FnOnce() -> Result<Option<Arc<H::Value>>>,
) -> Result<()> {
    let out = output("out", out)?.write(std::ptr::null_mut());
    if let Some(value) = make()? {
        *out = Arc::into_raw(value).cast_mut().cast();
    }
    Ok(())
}

#[inline(always)]
pub(super) unsafe fn free<H: Shared>(pointer: *mut H) {
    if !pointer.is_null() {
        drop(Arc::<H::Value>::from_raw(pointer.cast()));
    }
}
