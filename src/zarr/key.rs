//! Chunk keys. They are written once for every fetch, so `core::fmt` is left out of it.

use crate::error::{Result, error};

#[derive(Clone, Copy, Debug)]
pub(super) struct KeyEncoding {
    /// Whether keys start with `c`, as in v3's `default` encoding.
    pub prefixed: bool,
    pub separator: u8,
}

/// The key of the chunk whose numbers `I` gives.
pub(crate) struct Key<I> {
    pub(super) encoding: KeyEncoding,
    pub(super) chunk: I,
}

impl<I: Iterator<Item = i64> + Clone> Key<I> {
    #[inline(always)]
    fn for_each_byte(&self, mut put: impl FnMut(u8)) {
        let KeyEncoding { prefixed, separator } = self.encoding;
        let (mut is_started, mut digits) = (prefixed, itoa::Buffer::new());
        if prefixed {
            put(b'c');
        }
        for number in self.chunk.clone() {
            if is_started {
                put(separator);
            }
            match number {
                0..10 => put(b'0' + number as u8),
                _ => digits.format(number as u64).bytes().for_each(&mut put),
            }
            is_started = true;
        }
        if !is_started {
            put(b'0');
        }
    }

    /// Writes as much as fits, and returns the whole length.
    #[inline(always)]
    pub fn write_start<B>(&self, buffer: &mut [B], wrap: impl Fn(u8) -> B) -> usize {
        let mut length = 0;
        self.for_each_byte(|byte| {
            if let Some(place) = buffer.get_mut(length) {
                *place = wrap(byte);
            }
            length += 1;
        });
        length
    }

    pub fn write<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b str> {
        let (length, room) = (self.write_start(buffer, |byte| byte), buffer.len());
        let short = || error!(InvalidArgument, "the buffer has {room} bytes, but needs {length}");
        Ok(str::from_utf8(buffer.get(..length).ok_or_else(short)?).expect("a key is ASCII"))
    }

    pub fn string(&self) -> String {
        let mut key = String::with_capacity(24);
        self.for_each_byte(|byte| key.push(byte.into()));
        key
    }
}
