//! A whole read of an uncompressed array, whose every step is a fetch.

use std::ptr::null_mut;

use anyhow::Result;

use super::api::{Api, Handle, Step, call};
use super::stores::{Files, Memory, Store};
use super::transfer::{Transfer, key};
use crate::chunks::random_bytes;
use crate::files;
use crate::input::Input;
use crate::worker::{Job, Traffic};

/// A page: reading one more from the cache costs less than another call.
const FILE_GAP: i64 = 4096;

pub fn job(api: &'static Api, input: &Input, swapped: bool) -> Result<Box<dyn Job>> {
    let mut transfer = Transfer::new(api, input, swapped)?;
    Ok(match &input.files {
        Some(directory) => {
            transfer.options.max_gap = FILE_GAP;
            let request = random_bytes(files::selected(input)?.len() * input.item_size);
            Box::new(Read {
                transfer,
                store: Files::new(directory.clone()),
                request,
                traffic: None,
            })
        }
        None => {
            let store = Memory::new(input, swapped)?;
            let request = random_bytes(store.request_size());
            Box::new(Read { transfer, store, request, traffic: None })
        }
    })
}

struct Read<S> {
    transfer: Transfer,
    store: S,
    request: Vec<u8>,
    traffic: Option<Traffic>,
}

impl<S: Store> Read<S> {
    fn take_steps(&mut self, read: &Handle) -> Result<()> {
        let (api, raw, mut buffer) = (self.transfer.api, read.raw, [0; 64]);
        // SAFETY: the handle is a read, and each buffer is passed with its size. The fetched bytes
        // stay where they are until the next fetch.
        unsafe {
            for number in 0..(api.read_step_count)(raw) {
                let (mut step, mut next) = (Step::default(), null_mut());
                call(|error| (api.read_step)(raw, number, &mut step, error))?;
                let key = key(api.read_key, read, number, &mut buffer)?;
                let bytes = self.store.fetch(key, &step, &mut self.request)?;
                let (size, bytes) = (bytes.len() as i64, bytes.cast());
                let (room, request) = (self.request.len(), self.request.as_mut_ptr());
                call(|error| {
                    (api.read_advance)(raw, number, bytes, size, request, room, &mut next, error)
                })?;
                if !next.is_null() {
                    self.take_steps(&Handle::adopt(next, api.read_free))?;
                }
            }
        }
        Ok(())
    }
}

impl<S: Store> Job for Read<S> {
    fn run(&mut self) -> Result<()> {
        let api = self.transfer.api;
        // SAFETY: the functions are both for reads.
        let read = unsafe { self.transfer.start(api.read_create, api.read_free)? };
        self.take_steps(&read)?;
        self.traffic = self.store.finish();
        Ok(())
    }

    fn check(&mut self, input: &Input) -> Result<()> {
        self.run()?;
        self.store.check(input, &self.request)
    }

    fn traffic(&self) -> Option<Traffic> {
        self.traffic
    }
}
