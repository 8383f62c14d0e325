//! What libc alone takes for a copy, as a limit to compare with.

use std::hint::black_box;

use anyhow::{Result, bail, ensure};

use crate::chunks::random_bytes;
use crate::input::{Factor, Index, Input, read_array};
use crate::worker::Job;

pub struct Memcpy {
    source: Vec<u8>,
    target: Vec<u8>,
}

impl Memcpy {
    pub fn new(input: &Input) -> Result<Self> {
        let size = input.factors()?.iter().map(Factor::cells).product::<usize>() * input.item_size;
        Ok(Self { source: random_bytes(size), target: random_bytes(size) })
    }
}

impl Job for Memcpy {
    fn run(&mut self) -> Result<()> {
        black_box(&mut self.target).copy_from_slice(&self.source);
        Ok(())
    }

    fn check(&mut self, _: &Input) -> Result<()> {
        self.run()?;
        ensure!(self.target == self.source, "the copy differs");
        Ok(())
    }
}

/// Copies each run of a mask's true cells from an array in one piece.
pub struct MaskLoop {
    mask: Vec<u8>,
    item_size: usize,
    array: Vec<u8>,
    request: Vec<u8>,
}

impl MaskLoop {
    pub fn new(input: &Input) -> Result<Self> {
        let key = input.key();
        let Some([Index::Mask { file, .. }]) = key.as_deref() else {
            bail!("the selection is not one mask");
        };
        let (mask, item_size) = (read_array::<u8>(file)?, input.item_size);
        let request = random_bytes(mask.iter().filter(|&&cell| cell == 1).count() * item_size);
        Ok(Self { array: random_bytes(mask.len() * item_size), mask, item_size, request })
    }

    /// The first cell from `start` on that is `value`, or the mask's end.
    fn find(&self, start: usize, value: i32) -> usize {
        let rest = &self.mask[start..];
        // SAFETY: the length is that of `rest`.
        let found = unsafe { libc::memchr(rest.as_ptr().cast(), value, rest.len()) };
        if found.is_null() { self.mask.len() } else { found.addr() - self.mask.as_ptr().addr() }
    }
}

impl Job for MaskLoop {
    fn run(&mut self) -> Result<()> {
        let (mut stop, mut written) = (0, 0);
        while stop < self.mask.len() {
            let start = self.find(stop, 1);
            stop = self.find(start, 0);
            let run = &self.array[start * self.item_size..stop * self.item_size];
            self.request[written..][..run.len()].copy_from_slice(run);
            written += run.len();
        }
        Ok(())
    }

    fn check(&mut self, _: &Input) -> Result<()> {
        self.run()?;
        let kept =
            self.array.chunks(self.item_size).zip(&self.mask).filter(|(_, cell)| **cell == 1);
        ensure!(kept.flat_map(|(item, _)| item).eq(&self.request), "the copy differs");
        Ok(())
    }
}
