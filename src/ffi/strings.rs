//! Lists of strings, and text inputs that end with a NUL.

use std::ffi::{CStr, c_char};

use super::pointers::{checked, lend};
use crate::array::Strings;
use crate::error::{Result, error};

/// A list of strings, as in Arrow's large strings: string i is the bytes from `data + offsets[i]` up to
/// `data + offsets[i + 1]`, and `offsets[0]` is 0. They do not end with a NUL.
pub struct zarrplan_strings(pub(super) Strings);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_strings_free(strings: Option<Box<zarrplan_strings>>) {
    drop(strings);
}

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_strings_count(strings: Option<&zarrplan_strings>) -> usize {
    strings.map_or(0, |strings| strings.0.as_slice().iter().len())
}

/// There is one more than there are strings. They stay valid until the handle is freed.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_strings_offsets(strings: Option<&zarrplan_strings>) -> *const i64 {
    lend(strings.map_or(&[], |strings| strings.0.as_slice().parts().0))
}

/// It is NULL if there are no bytes, and otherwise stays valid until the handle is freed.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_strings_data(strings: Option<&zarrplan_strings>) -> *const c_char {
    lend(strings.map_or(&[], |strings| strings.0.as_slice().parts().1)).cast()
}

/// The bytes of a text input, without its NUL.
pub(super) unsafe fn terminated<'a>(name: &str, text: *const c_char) -> Result<&'a [u8]> {
    Ok(CStr::from_ptr(checked(name, text, 1)?).to_bytes())
}

pub(super) unsafe fn text<'a>(name: &str, text: *const c_char) -> Result<&'a str> {
    str::from_utf8(terminated(name, text)?)
        .map_err(|cause| error!(InvalidArgument, "{name} is not UTF-8: {cause}"))
}

pub(super) unsafe fn optional_text<'a>(
    name: &str,
    given: *const c_char,
) -> Result<Option<&'a str>> {
    (!given.is_null()).then(|| text(name, given)).transpose()
}
