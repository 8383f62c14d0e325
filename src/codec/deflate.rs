//! gzip and zlib, which are two wrappers of DEFLATE. Each ends with a checksum.

use super::items::Items;
use super::options::{Dialect, Options};
use super::stage::{self, Decoded, Fault, Stage, damaged};
use crate::error::Result;
use crate::kernel::deflate::{Deflater, Inflated, Inflater, Wrapper};
use crate::kernel::memory;

struct Deflate {
    wrapper: Wrapper,
    level: i32,
}

pub(super) fn gzip(options: &mut Options, _: &mut Items) -> Result<Box<dyn Stage>> {
    Ok(make(Wrapper::Gzip, options))
}

pub(super) fn zlib(options: &mut Options, _: &mut Items) -> Result<Box<dyn Stage>> {
    Ok(make(Wrapper::Zlib, options))
}

fn make(wrapper: Wrapper, options: &mut Options) -> Box<dyn Stage> {
    let default = if options.dialect == Dialect::V3 { 5 } else { 1 };
    let level = match options.level("level", default, -1..=9) {
        // This is how zlib names its usual level, and not every reader takes it.
        -1 => 6,
        level => level,
    };
    options.set(Some(level));
    Box::new(Deflate { wrapper, level })
}

impl Stage for Deflate {
    fn decode(&self, encoded: &[u8], out: &mut [u8], contexts: &mut stage::Contexts) -> Decoded {
        contexts.deflate.decompress(self.wrapper, encoded, out)
    }

    fn encode(
        &self,
        decoded: &[u8],
        out: &mut Vec<u8>,
        contexts: &mut stage::Contexts,
    ) -> Result<()> {
        contexts.deflate.deflater(self.level)?.append(self.wrapper, decoded, out)
    }

    fn likely_size(&self, encoded: &[u8]) -> usize {
        // A gzip member ends with its size. No byte of DEFLATE stands for more than 1032.
        let stated = encoded.last_chunk().filter(|_| self.wrapper == Wrapper::Gzip);
        let stated = stated.map(|&size| u32::from_le_bytes(size) as usize);
        stated
            .filter(|size| size / 1032 <= encoded.len())
            .unwrap_or(encoded.len().saturating_mul(4))
    }
}

#[derive(Default)]
pub(super) struct Contexts {
    inflater: Option<Inflater>,
    /// The level comes with it.
    deflater: Option<(i32, Deflater)>,
}

impl Contexts {
    pub fn size(&self) -> usize {
        self.inflater.as_ref().map_or(0, |_| 12 << 10)
            + self.deflater.as_ref().map_or(0, |_| 1 << 20)
    }

    pub fn deflater(&mut self, level: i32) -> Result<&mut Deflater> {
        let kept = self.deflater.take().filter(|kept| kept.0 == level);
        let deflater = kept.map_or_else(|| Deflater::new(level), |kept| Ok(kept.1))?;
        Ok(&mut self.deflater.insert((level, deflater)).1)
    }

    /// Decodes a zlib stream, or any number of gzip members. Zeros may pad them.
    pub fn decompress(&mut self, wrapper: Wrapper, mut encoded: &[u8], out: &mut [u8]) -> Decoded {
        let inflater = self.inflater.take().map_or_else(Inflater::new, Ok)?;
        let (inflater, mut size) = (self.inflater.insert(inflater), 0);
        loop {
            match inflater.inflate(wrapper, encoded, &mut out[size..]) {
                Inflated::Done { read, written } => {
                    let padding = encoded[read..].iter().take_while(|&&byte| byte == 0).count();
                    (encoded, size) = (&encoded[read + padding..], size + written);
                }
                Inflated::NoRoom => {
                    // libdeflate decodes a few zeros past the end of a truncated stream before it
                    // notices, so only more room tells that from one that is too long.
                    let mut roomier = memory::zeroed(out.len() - size + (32 << 10))?;
                    return Err(match inflater.inflate(wrapper, encoded, &mut roomier) {
                        Inflated::Damaged => damaged().into(),
                        _ => Fault::NoRoom,
                    });
                }
                Inflated::Damaged => return Err(damaged().into()),
            }
            if encoded.is_empty() || wrapper == Wrapper::Zlib {
                return Ok(size);
            }
        }
    }
}
