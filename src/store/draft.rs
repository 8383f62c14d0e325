//! The bytes of a new object, as they are put together.

use std::fs::File;
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::ops::Range;

use super::folder::{FileLock, StagedFile};
use super::object::Object;
use crate::call::Call;
use crate::error::{Error, Result};
use crate::kernel::memory;

/// Small pieces of a file are gathered up to this size, to spare system calls.
const GATHERED: usize = 64 << 10;

/// A folder has them in a file, and any other store in memory.
pub(crate) struct Draft {
    sink: Sink,
    size: u64,
    /// The file, unless that is the lock's own.
    staged: Option<StagedFile>,
}

enum Sink {
    File(BufWriter<File>),
    Memory(Vec<u8>),
}

impl Draft {
    pub(super) fn in_file(file: File) -> Self {
        Self { sink: Sink::File(BufWriter::with_capacity(GATHERED, file)), ..Self::in_memory() }
    }

    pub(super) fn staged((staged, file): (StagedFile, File)) -> Self {
        Self { staged: Some(staged), ..Self::in_file(file) }
    }

    pub(super) fn in_memory() -> Self {
        Self { sink: Sink::Memory(Vec::new()), size: 0, staged: None }
    }

    /// Closes a staged file until it is [resumed](Self::resume), so that there can be any number of them.
    pub fn suspend(&mut self) -> Result<()> {
        if let (Sink::File(file), Some(_)) = (&mut self.sink, &self.staged) {
            file.flush().map_err(Error::io)?;
            self.sink = Sink::Memory(Vec::new());
        }
        Ok(())
    }

    pub fn resume(&mut self) -> Result<()> {
        if let Some(staged) = &self.staged {
            let mut file = staged.open()?;
            file.seek(SeekFrom::Start(self.size)).map_err(Error::io)?;
            self.sink = Sink::File(BufWriter::with_capacity(GATHERED, file));
        }
        Ok(())
    }

    /// For a draft in a file.
    pub(super) fn commit(self, lock: &mut FileLock) -> Result<()> {
        let Sink::File(mut file) = self.sink else { unreachable!("a folder's drafts are files") };
        file.flush().map_err(Error::io)?;
        match self.staged {
            Some(staged) => lock.commit_staged(staged, file.get_ref()),
            None => lock.commit(),
        }
    }

    /// For a draft in memory.
    pub(super) fn into_bytes(self) -> Vec<u8> {
        let Sink::Memory(bytes) = self.sink else { unreachable!("only a folder has files") };
        bytes
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.sink {
            Sink::File(file) => file.write_all(bytes).map_err(Error::io)?,
            Sink::Memory(all) => {
                memory::grow(all, bytes.len())?;
                all.extend_from_slice(bytes);
            }
        }
        self.size += bytes.len() as u64;
        Ok(())
    }

    /// Appends a range of an object, a piece at a time.
    pub fn append_from(&mut self, object: &Object, range: Range<u64>, call: &Call) -> Result<()> {
        // Aligned writes of this size fill the page cache half again as fast as `copy_file_range` does.
        const PIECE: u64 = 1 << 20;
        let mut start = range.start;
        while start < range.end {
            call.check()?;
            let end = range.end.min(start + PIECE - self.size % PIECE);
            self.append(&object.get_exactly(start..end, call)?)?;
            start = end;
        }
        Ok(())
    }

    /// Leaves room in an empty draft for bytes that [`Self::fill_start`] writes last.
    pub fn reserve_start(&mut self, size: usize) -> Result<()> {
        self.size = size as u64;
        match &mut self.sink {
            Sink::File(file) => file.seek(SeekFrom::Start(self.size)).map(drop).map_err(Error::io),
            Sink::Memory(all) => memory::filled(size, 0).map(|zeros| *all = zeros),
        }
    }

    pub fn fill_start(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.sink {
            Sink::File(file) => {
                file.rewind().and_then(|()| file.write_all(bytes)).map_err(Error::io)
            }
            Sink::Memory(all) => {
                all[..bytes.len()].copy_from_slice(bytes);
                Ok(())
            }
        }
    }
}
