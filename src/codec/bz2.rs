//! bzip2, in any number of streams. Zeros may follow them.

use std::io::Write;

use bzip2::Compression;
use bzip2::bufread::BzDecoder;
use bzip2::write::BzEncoder;

use super::items::Items;
use super::options::Options;
use super::stage::{Contexts, Decoded, Stage};
use super::streaming::{self, Sink};
use crate::error::Result;

struct Bz2(Compression);

pub(super) fn make(options: &mut Options, _: &mut Items) -> Result<Box<dyn Stage>> {
    Ok(Box::new(Bz2(Compression::new(options.level("level", 1, 1..=9) as u32))))
}

impl Stage for Bz2 {
    fn decode(&self, mut encoded: &[u8], out: &mut [u8], _: &mut Contexts) -> Decoded {
        let mut size = 0;
        loop {
            size += streaming::read_all(BzDecoder::new(&mut encoded), &mut out[size..])?;
            if encoded.iter().all(|&byte| byte == 0) {
                return Ok(size);
            }
        }
    }

    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, _: &mut Contexts) -> Result<()> {
        let mut encoder = BzEncoder::new(Sink(out), self.0);
        encoder.write_all(decoded).and_then(|()| encoder.try_finish()).map_err(streaming::failure)
    }

    fn working_size(&self, _: u64, is_encoding: bool) -> u64 {
        u64::from(self.0.level()) * if is_encoding { 800_000 } else { 400_000 }
    }
}
