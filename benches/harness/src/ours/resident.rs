//! A read or a write in one call, of chunks that are all in memory.

use anyhow::{Result, ensure};

use super::api::{Api, ChunkBuffer, call};
use super::transfer::Transfer;
use crate::chunks::{Chunks, random_bytes};
use crate::input::Input;
use crate::worker::Job;

pub struct Resident {
    transfer: Transfer,
    chunks: Chunks,
    /// Into `chunks`. A host keeps such a table from one call to the next.
    table: Vec<ChunkBuffer>,
    request: Vec<u8>,
    /// Only a write has it.
    emptied: Option<Vec<usize>>,
}

impl Resident {
    pub fn new(api: &'static Api, input: &Input, writes: bool) -> Result<Self> {
        let mut chunks = Chunks::new(input, &Vec::from_iter(0..input.shape.len() as i64))?;
        let entry = |chunk: &mut [u8]| ChunkBuffer { bytes: chunk.as_mut_ptr(), size: chunk.len() };
        let table = Vec::from_iter(chunks.bytes.chunks_exact_mut(chunks.size).map(entry));
        Ok(Self {
            transfer: Transfer::new(api, input, false)?,
            request: random_bytes(chunks.request_size()),
            emptied: writes.then(|| vec![0; table.len()]),
            chunks,
            table,
        })
    }
}

impl Job for Resident {
    fn run(&mut self) -> Result<()> {
        let (api, chunk_count, chunks) = (self.transfer.api, self.table.len(), self.table.as_ptr());
        let (size, request) = (self.request.len(), self.request.as_mut_ptr());
        self.transfer.with_targets(|layout, options, targets| {
            let (count, targets) = (targets.len(), targets.as_ptr());
            // SAFETY: each buffer is passed with its size, and `emptied` has room for every chunk.
            call(|error| unsafe {
                match &mut self.emptied {
                    None => (api.layout_gather)(
                        layout,
                        options,
                        count,
                        targets,
                        chunk_count,
                        chunks,
                        request,
                        size,
                        error,
                    ),
                    Some(emptied) => (api.layout_scatter)(
                        layout,
                        options,
                        count,
                        targets,
                        chunk_count,
                        chunks,
                        request,
                        size,
                        emptied.as_mut_ptr(),
                        &mut 0,
                        error,
                    ),
                }
            })
        })
    }

    fn check(&mut self, _: &Input) -> Result<()> {
        let expected = self.emptied.is_some().then(|| self.chunks.scattered(&self.request));
        self.run()?;
        let Some(expected) = expected else { return self.chunks.check_gathered(&self.request) };
        ensure!(self.chunks.bytes == expected, "the scattered chunks are wrong");
        Ok(())
    }
}
