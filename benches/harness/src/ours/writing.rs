//! A whole write of an uncompressed array in memory, whose chunks are changed in place.

use anyhow::{Result, ensure};

use super::api::{Api, Part, call};
use super::stores::Memory;
use super::transfer::{Transfer, key};
use crate::chunks::random_bytes;
use crate::input::Input;
use crate::worker::Job;

pub struct Write {
    transfer: Transfer,
    store: Memory,
    request: Vec<u8>,
}

impl Write {
    pub fn new(api: &'static Api, input: &Input) -> Result<Self> {
        let store = Memory::new(input, false)?;
        let request = random_bytes(store.request_size());
        Ok(Self { transfer: Transfer::new(api, input, false)?, store, request })
    }
}

impl Job for Write {
    fn run(&mut self) -> Result<()> {
        let (api, mut buffer) = (self.transfer.api, [0; 64]);
        let (request, request_size) = (self.request.as_ptr(), self.request.len());
        // SAFETY: the functions are all for writes, and each buffer is passed with its size.
        unsafe {
            let write = self.transfer.start(api.write_create, api.write_free)?;
            for number in 0..(api.write_part_count)(write.raw) {
                let (raw, mut part) = (write.raw, Part::default());
                call(|error| (api.write_part)(raw, number, &mut part, error))?;
                let chunk = self.store.chunk(key(api.write_key, &write, number, &mut buffer)?)?;
                let (has_old, size, chunk) = (part.needs_old, chunk.len(), chunk.as_mut_ptr());
                let write_chunk = api.write_chunk;
                call(|error| {
                    write_chunk(
                        raw,
                        number,
                        has_old,
                        chunk,
                        size,
                        request,
                        request_size,
                        &mut 0,
                        error,
                    )
                })?;
            }
        }
        Ok(())
    }

    fn check(&mut self, _: &Input) -> Result<()> {
        let expected = self.store.chunks.scattered(&self.request);
        self.run()?;
        ensure!(self.store.chunks.bytes == expected, "the written chunks are wrong");
        Ok(())
    }
}
