//! The stores that a transfer uses.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::api::Step;
use crate::chunks::Chunks;
use crate::files;
use crate::input::Input;
use crate::worker::Traffic;

pub trait Store {
    /// Where a step's bytes are now: in the store, or in their place in `request`.
    fn fetch(&mut self, key: &[u8], step: &Step, request: &mut [u8]) -> Result<*const [u8]>;

    /// Ends a transfer, and gives its traffic if that is counted.
    fn finish(&mut self) -> Option<Traffic> {
        None
    }

    fn check(&self, input: &Input, request: &[u8]) -> Result<()>;
}

/// The bytes that a step asks of an object, whose size is looked up only if need be.
fn range(step: &Step, object_size: impl FnOnce() -> Result<usize>) -> Result<Range<usize>> {
    let size = step.size as usize;
    Ok(match (step.offset, step.size) {
        (_, -1) => 0..object_size()?,
        (..0, _) => object_size().map(|end| end - size..end)?,
        (offset, _) => offset as usize..offset as usize + size,
    })
}

/// A hash map that lends its bytes.
pub struct Memory {
    pub chunks: Chunks,
    starts: HashMap<Vec<u8>, usize>,
    swapped: bool,
}

impl Memory {
    pub fn new(input: &Input, swapped: bool) -> Result<Self> {
        let chunks = Chunks::new(input, &(0..input.shape.len() as i64).collect::<Vec<_>>())?;
        let keys = chunks.coordinates().into_iter().map(|chunk| files::key(&chunk).into_bytes());
        Ok(Self { starts: keys.zip((0..).step_by(chunks.size)).collect(), chunks, swapped })
    }

    pub fn request_size(&self) -> usize {
        self.chunks.request_size()
    }

    pub fn chunk(&mut self, key: &[u8]) -> Result<&mut [u8]> {
        let start = *self.starts.get(key).context("the key is of no chunk")?;
        Ok(&mut self.chunks.bytes[start..][..self.chunks.size])
    }
}

impl Store for Memory {
    fn fetch(&mut self, key: &[u8], step: &Step, _: &mut [u8]) -> Result<*const [u8]> {
        let chunk = self.chunk(key)?;
        Ok(&raw const chunk[range(step, || Ok(chunk.len()))?])
    }

    fn check(&self, input: &Input, request: &[u8]) -> Result<()> {
        let mut stored = request.to_vec();
        if self.swapped {
            stored.chunks_mut(input.item_size).for_each(<[u8]>::reverse);
        }
        self.chunks.check_gathered(&stored)
    }
}

/// A `pread` for each fetch. A file stays open until the transfer goes on to another, or ends.
#[derive(Default)]
pub struct Files {
    directory: PathBuf,
    open: Option<(Vec<u8>, File)>,
    buffer: Vec<u8>,
    traffic: Traffic,
}

impl Files {
    pub fn new(directory: PathBuf) -> Self {
        Self { directory, ..Self::default() }
    }
}

impl Store for Files {
    fn fetch(&mut self, key: &[u8], step: &Step, request: &mut [u8]) -> Result<*const [u8]> {
        let file = match &mut self.open {
            Some((open, file)) if open == key => file,
            other => {
                let file = File::open(self.directory.join(OsStr::from_bytes(key)))?;
                &mut other.insert((key.into(), file)).1
            }
        };
        let range = range(step, || Ok(file.metadata()?.len() as usize))?;
        let bytes = match usize::try_from(step.direct_offset) {
            Ok(offset) => &mut request[offset..][..range.len()],
            Err(_) => {
                self.buffer.resize(self.buffer.len().max(range.len()), 0);
                &mut self.buffer[..range.len()]
            }
        };
        file.read_exact_at(bytes, range.start as u64)?;
        self.traffic.requests += 1;
        self.traffic.bytes += range.len() as u64;
        Ok(bytes)
    }

    fn finish(&mut self) -> Option<Traffic> {
        self.open = None;
        Some(std::mem::take(&mut self.traffic))
    }

    fn check(&self, input: &Input, request: &[u8]) -> Result<()> {
        let expected = files::selected(input)?;
        ensure!(request == bytemuck::cast_slice::<_, u8>(&expected), "the cells read are wrong");
        Ok(())
    }
}
