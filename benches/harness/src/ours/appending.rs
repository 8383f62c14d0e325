//! Replacing whole inner chunks of stored shards with `WRITE_APPEND`, to count the bytes written.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::api::{self, Api, Handle, Part, Segment, call};
use super::transfer::{Transfer, key};
use crate::chunks::random_bytes;
use crate::files;
use crate::input::Input;
use crate::worker::{Job, Traffic};

pub struct Append {
    transfer: Transfer,
    directory: PathBuf,
    request: Vec<u8>,
    traffic: Traffic,
}

impl Append {
    pub fn new(api: &'static Api, input: &Input) -> Result<Self> {
        let mut transfer = Transfer::new(api, input, false)?;
        transfer.options.flags = api::WRITE_APPEND;
        let directory = input.files.clone().context("the array is not stored")?;
        let request = random_bytes(files::selected(input)?.len() * input.item_size);
        Ok(Self { transfer, directory, request, traffic: Traffic::default() })
    }

    fn parts(&self, write: &Handle) -> Result<Vec<Part>> {
        let api = self.transfer.api;
        let part = |number| {
            let mut part = Part::default();
            // SAFETY: the handle is a write.
            call(|error| unsafe { (api.write_part)(write.raw, number, &mut part, error) })?;
            Ok(part)
        };
        // SAFETY: likewise.
        (0..unsafe { (api.write_part_count)(write.raw) }).map(part).collect()
    }

    /// The new bytes of each part of an opened shard.
    fn bodies(&self, shard: &Handle) -> Result<Vec<Vec<u8>>> {
        let write_chunk = self.transfer.api.write_chunk;
        let (request, request_size) = (self.request.as_ptr(), self.request.len());
        let body = |(number, part): (i64, Part)| {
            ensure!(part.needs_old == 0, "a chunk that is covered needs its old bytes");
            let mut body = vec![0; part.chunk_size as usize];
            let (chunk, size) = (body.as_mut_ptr(), body.len());
            // SAFETY: each buffer is passed with its size.
            call(|error| unsafe {
                write_chunk(shard.raw, number, 0, chunk, size, request, request_size, &mut 0, error)
            })?;
            Ok(body)
        };
        (0..).zip(self.parts(shard)?).map(body).collect()
    }

    fn update(&mut self, write: &Handle, number: i64, part: &Part, file: &File) -> Result<()> {
        let (api, old_size) = (self.transfer.api, file.metadata()?.len() as i64);
        let mut index = vec![0; part.index_size as usize];
        file.read_exact_at(&mut index, part.index_offset.rem_euclid(old_size) as u64)?;
        let index_size = index.len();
        // SAFETY: the index is passed with its size.
        let shard = unsafe {
            Handle::new(api.write_free, |out, error| {
                (api.write_open)(
                    write.raw,
                    number,
                    index.as_ptr(),
                    index_size,
                    old_size,
                    out,
                    error,
                )
            })?
        };
        let bodies = self.bodies(&shard)?;
        let sizes: Vec<i64> = bodies.iter().map(|body| body.len() as i64).collect();
        let (mut segments, mut count) = (vec![Segment::default(); index_size / 16 + 2], 0);
        // SAFETY: each array is passed with its length.
        call(|error| unsafe {
            let (parts, sizes, index) = (sizes.len(), sizes.as_ptr(), index.as_mut_ptr());
            let (room, out) = (segments.len(), segments.as_mut_ptr());
            (api.write_assemble)(
                shard.raw, parts, sizes, index, index_size, out, room, &mut count, error,
            )
        })?;
        let mut end = 0;
        for segment in &segments[..count] {
            if segment.source == api::SEGMENT_OLD {
                ensure!(segment.offset == end, "old bytes are moved");
            } else {
                let is_index = segment.source == api::SEGMENT_INDEX;
                let bytes = if is_index { &index } else { &bodies[segment.source as usize] };
                file.write_all_at(bytes, end as u64)?;
                self.traffic.requests += 1;
                self.traffic.bytes += bytes.len() as u64;
            }
            end += segment.size;
        }
        Ok(())
    }
}

impl Job for Append {
    fn run(&mut self) -> Result<()> {
        let (api, mut buffer) = (self.transfer.api, [0; 64]);
        self.traffic = Traffic::default();
        // SAFETY: the functions are both for writes.
        let write = unsafe { self.transfer.start(api.write_create, api.write_free)? };
        for (number, part) in (0..).zip(self.parts(&write)?) {
            // SAFETY: the handle is a write.
            let key = unsafe { key(api.write_key, &write, number, &mut buffer)? };
            let path = self.directory.join(OsStr::from_bytes(key));
            self.update(
                &write,
                number,
                &part,
                &File::options().read(true).write(true).open(path)?,
            )?;
        }
        Ok(())
    }

    /// For a selection that is one inner chunk of the first shard.
    fn check(&mut self, input: &Input) -> Result<()> {
        let path = self.directory.join(files::key(&vec![0; input.shape.len()]));
        let old = fs::read(&path)?;
        self.run()?;
        let (size, new) = (self.request.len(), fs::read(&path)?);
        let slots =
            input.shards.iter().flatten().product::<i64>() as usize * input.item_size / size;
        let index = &new[new.len() - 4 - 16 * slots..][..16 * slots];
        let entries: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(index);
        let first = files::selected(input)?[0].to_ne_bytes();
        for (entry, before) in entries.iter().zip(old.chunks(size)) {
            let [offset, size] = entry.map(|field| u64::from_le(field) as usize);
            let expected = if before.starts_with(&first) { &self.request } else { before };
            ensure!(&new[offset..][..size] == expected, "an inner chunk is wrong");
        }
        Ok(())
    }

    fn traffic(&self) -> Option<Traffic> {
        Some(self.traffic)
    }
}
