//! Strings of varying length, as the codecs `vlen-utf8` and `vlen-bytes` pack them.
//!
//! A packed chunk is the number of its strings, and then each one's length and bytes; the numbers are
//! little-endian uint32. A transfer cannot move those, so it moves a handle of 8 bytes for each cell.
//! A handle's high half names a packed buffer, and its low half is where the string's length lies
//! there. Zero stands for the fill value.

use std::ops::Range;
use std::sync::Mutex;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use bytes::Bytes;

use super::strings::{StringSlice, Strings};
use crate::call::{Call, lock};
use crate::error::{Error, Result, error};
use crate::json::{self, Json};
use crate::kernel::memory::{self, write};
use crate::transfer::{Part, Wanted};
use crate::zarr::Layout;

const LENGTH_SIZE: usize = 4;

/// In a write, this bit marks the handle of a string in the old chunk. Any other handle is one more than
/// the number of a new string.
const OLD: u64 = 1 << 63;

/// The items of an array of such strings.
pub(super) struct Varying {
    pub is_text: bool,
    fill: Vec<u8>,
    /// If the metadata has no string there, other readers would not take an absent chunk for ours.
    pub has_fill: bool,
}

impl Varying {
    pub const HANDLE_SIZE: usize = 8;

    /// `None` if the array's first codec does not pack strings.
    pub fn of(layout: &Layout) -> Result<Option<Self>> {
        let first = layout.codecs(layout.shard_levels())?.next().map_or("", |codec| codec.name());
        let is_text = match first.strip_prefix("numcodecs.").unwrap_or(first) {
            "vlen-utf8" => true,
            "vlen-bytes" => false,
            _ if layout.data_type().is_ok_and(|data_type| data_type.name() == "|O") => {
                return Err(error!(
                    Unsupported,
                    "the dtype |O can be read only if its first filter is vlen-utf8 or vlen-bytes, not \"{first}\""
                ));
            }
            _ => return Ok(None),
        };
        let text = layout.fill_text().unwrap_or("null").as_bytes();
        let fill = json::parse(text, "fill_value", |json| read_fill(json, is_text))?;
        Ok(Some(Self { is_text, has_fill: fill.is_some(), fill: fill.unwrap_or_default() }))
    }

    pub fn fill(&self) -> &[u8] {
        &self.fill
    }

    /// Packs a chunk from its old packed bytes and the request. Says too whether it is all fill value.
    pub fn rewrite(
        &self,
        part: &Part,
        old: Option<&[u8]>,
        new: StringSlice,
        handles: &mut [u8],
        call: &Call,
    ) -> Result<(Bytes, bool)> {
        if let Some(old) = old {
            let cells = handles.as_chunks_mut().0;
            unpack(old, cells.len(), |cell, entry| {
                cells[cell] = (OLD | entry.start as u64).to_ne_bytes();
                Ok(())
            })?;
        }
        part.write_chunk(handles, old.is_some())?;
        let strings =
            handles.as_chunks().0.iter().map(|&handle| match u64::from_ne_bytes(handle) {
                0 => &self.fill,
                handle @ OLD.. => string_at(old.unwrap_or_default(), (handle - OLD) as usize),
                handle => new.get(handle as usize - 1),
            });
        let size = strings.clone().map(|string| (LENGTH_SIZE + string.len()) as u64).sum::<u64>();
        let size = call.check_size(check_packed_size(size + LENGTH_SIZE as u64)?)?;
        let mut packed = memory::reserve(size)?;
        packed.extend_from_slice(&(strings.len() as u32).to_le_bytes());
        for string in strings.clone() {
            packed.extend_from_slice(&(string.len() as u32).to_le_bytes());
            packed.extend_from_slice(string);
        }
        Ok((packed.into(), self.has_fill && strings.clone().all(|string| string == self.fill)))
    }
}

/// Gives `None` for what is no string, such as the `0` or `null` that v2 writers leave.
fn read_fill(json: Json, is_text: bool) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    if json.is_array() && !is_text {
        json.for_each(|byte| {
            let value = byte.integer()?.try_into().map_err(|_| byte.expected("a byte"))?;
            memory::push(&mut bytes, value)
        })?;
    } else if !json.is_string() {
        return Ok(None);
    } else if is_text {
        bytes = write::collect(json.string()?.bytes())?;
    } else {
        bytes = memory::filled(json.text().len(), 0)?;
        let size = STANDARD_PAD_INDIFFERENT.decode_slice(json.string()?.as_bytes(), &mut bytes);
        bytes.truncate(size.map_err(|_| json.expected("base64"))?);
    }
    Ok(Some(bytes))
}

fn check_packed_size(found: u64) -> Result<u64> {
    let (what, limit) = ("the size in bytes of a chunk of strings", u32::MAX.into());
    if found > limit { Err(Error::limit(what, found, limit)) } else { Ok(found) }
}

/// Hands `visit` each cell of a packed chunk, with the bytes of its length and its string together.
fn unpack(
    packed: &[u8],
    count: usize,
    mut visit: impl FnMut(usize, Range<usize>) -> Result<()>,
) -> Result<()> {
    check_packed_size(packed.len() as u64)?;
    let truncated = || error!(Parse, "vlen: the chunk's strings are truncated");
    let number = |at: usize| Some(u32::from_le_bytes(*packed[at..].first_chunk()?) as usize);
    let (found, mut at) = (number(0).ok_or_else(truncated)?, LENGTH_SIZE);
    if found != count {
        return Err(error!(Parse, "vlen: the chunk has {found} strings, not {count}"));
    }
    for cell in 0..count {
        let length = number(at).filter(|&length| length <= packed.len() - at - LENGTH_SIZE);
        let end = at + LENGTH_SIZE + length.ok_or_else(truncated)?;
        visit(cell, std::mem::replace(&mut at, end)..end)?;
    }
    Ok(())
}

/// The string whose length is at this place in bytes that were unpacked.
fn string_at(packed: &[u8], at: usize) -> &[u8] {
    let (length, rest) = packed[at..].split_first_chunk().expect("the chunk was unpacked");
    &rest[..u32::from_le_bytes(*length) as usize]
}

/// The strings that the handles of one read refer to.
pub(super) struct Heap {
    is_text: bool,
    /// A handle's high half is one more than its buffer's place here.
    buffers: Mutex<Vec<Bytes>>,
}

impl Heap {
    pub fn new(varying: &Varying) -> Self {
        Self { is_text: varying.is_text, buffers: Mutex::default() }
    }

    /// Keeps the strings of a packed chunk, and makes their `handles`. If only some of those are `wanted`,
    /// it keeps only theirs, so that a few cells of each of many chunks do not hold them all.
    pub fn add(&self, packed: &Bytes, wanted: Option<&Wanted>, handles: &mut [u8]) -> Result<()> {
        let (size, all) = (handles.len(), Wanted::all(0..handles.len()));
        let mut ranges = wanted.unwrap_or(&all).ranges(0..size).peekable();
        let (cells, mut kept) = (handles.as_chunks_mut().0, Vec::new());
        let buffer = {
            let mut buffers = lock(&self.buffers);
            memory::push(&mut buffers, Bytes::new())?;
            crate::check::entries(&[buffers.len() as i64])?
        };
        unpack(packed, cells.len(), |cell, entry| {
            let byte = cell * Varying::HANDLE_SIZE;
            ranges.next_if(|range| range.end <= byte);
            if ranges.peek().is_none_or(|range| byte < range.start) {
                return Ok(());
            }
            let string = &packed[entry.start + LENGTH_SIZE..entry.end];
            if self.is_text && !string.is_ascii() && str::from_utf8(string).is_err() {
                return Err(error!(Parse, "vlen-utf8: string {cell} of the chunk is not UTF-8"));
            }
            let at = if wanted.is_some() { kept.len() } else { entry.start };
            if wanted.is_some() {
                memory::grow(&mut kept, entry.len())?;
                kept.extend_from_slice(&packed[entry]);
            }
            cells[cell] = ((buffer as u64) << 32 | at as u64).to_ne_bytes();
            Ok(())
        })?;
        lock(&self.buffers)[buffer - 1] =
            if wanted.is_some() { kept.into() } else { packed.clone() };
        Ok(())
    }

    pub fn collect(self, handles: &[u64], fill: &[u8]) -> Result<Strings> {
        let buffers = lock(&self.buffers);
        Strings::of(handles.iter().map(|&handle| match (handle >> 32) as usize {
            0 => fill,
            buffer => string_at(&buffers[buffer - 1], handle as u32 as usize),
        }))
    }
}
