//! Replacing an object: the sole right to do so, and the new bytes as they are put together.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use super::folder::FileLock;
use super::object::{Access, Object};
use super::turns::Turn;
use super::{Medium, Store};
use crate::call::Call;
use crate::error::{Error, Result, error};
use crate::kernel::memory;

/// Small pieces of a file are gathered up to this size, to spare system calls.
const GATHERED: usize = 64 << 10;

/// The sole right to change one key, among all threads, and for a folder among all processes.
pub(crate) struct KeyLock(Held);

enum Held {
    File(FileLock),
    Turn { _turn: Turn },
}

impl Store {
    /// Waits for the sole right to change a normal key. Nothing is changed until that is committed.
    pub(crate) fn replace(&self, key: String, call: &Call) -> Result<Replacement<'_>> {
        let start = || {
            self.check_writable()?;
            Ok(match &self.shared.medium {
                Medium::Folder(folder) => {
                    let lock = call.waiting(|| folder.lock(&key, self.settings().sync, call))?;
                    (Draft::in_file(lock.file()?), Held::File(lock))
                }
                Medium::Backend(_) => {
                    let turn = call.waiting(|| self.shared.turns.write(&key, call))?;
                    (Draft::in_memory(), Held::Turn { _turn: turn })
                }
            })
        };
        let (draft, held) = start().map_err(|error| self.locate(&key, error))?;
        Ok(Replacement { store: self, key, draft, lock: KeyLock(held) })
    }

    /// Locks a key that stands for something else and is never stored, unless it is locked already.
    pub(crate) fn try_lock(&self, key: &str) -> Result<Option<KeyLock>> {
        self.check_writable()?;
        let held = match &self.shared.medium {
            Medium::Folder(folder) => {
                let lock = folder.try_lock(key, self.settings().sync);
                lock.map_err(|error| self.locate(key, error))?.map(Held::File)
            }
            Medium::Backend(_) => {
                self.shared.turns.try_write(key).map(|_turn| Held::Turn { _turn })
            }
        };
        Ok(held.map(KeyLock))
    }

    /// Whether an object is known to be absent, at less cost than its lock.
    pub(crate) fn is_surely_absent(&self, key: &str) -> bool {
        matches!(&self.shared.medium, Medium::Folder(folder) if folder.lacks(key))
    }
}

/// An object that is being replaced. If it is dropped, the old one stays.
pub(crate) struct Replacement<'s> {
    store: &'s Store,
    key: String,
    pub draft: Draft,
    lock: KeyLock,
}

impl<'s> Replacement<'s> {
    /// The object as it is stored now, which no other writer of ours can change meanwhile.
    pub fn old(&self) -> Object<'s> {
        // Any store but a folder is given the new object whole, so the old one comes in one request too.
        Object::unlocked(self.store, self.key.clone(), Access::AtOnce)
    }

    /// Stores these bytes as the object, or with `None` deletes it.
    pub fn finish(mut self, bytes: Option<&[u8]>, call: &Call) -> Result<()> {
        let Some(bytes) = bytes else { return self.delete(call) };
        self.draft.append(bytes).map_err(|error| self.store.locate(&self.key, error))?;
        self.commit(call)
    }

    /// Makes the draft the stored object.
    pub fn commit(self, call: &Call) -> Result<()> {
        self.end(true, call)
    }

    pub fn delete(self, call: &Call) -> Result<()> {
        self.end(false, call)
    }

    fn end(self, is_stored: bool, call: &Call) -> Result<()> {
        let Self { store, key, draft, mut lock } = self;
        let outcome = call.waiting(|| match (&mut lock.0, draft.sink, &store.shared.medium) {
            (Held::File(lock), Sink::File(mut file), _) if is_stored => {
                file.flush().map_err(Error::io).and_then(|()| lock.commit())
            }
            (Held::File(lock), ..) => lock.delete(),
            (_, Sink::Memory(bytes), Medium::Backend(backend)) if is_stored => {
                backend.put(&key, bytes, call)
            }
            (_, _, Medium::Backend(backend)) if !is_stored => backend.delete(&key, call),
            _ => Err(error!(Internal, "the draft is not of this store")),
        });
        // Even a failure may have changed the object.
        store.shared.cache.forget(&key);
        outcome.map_err(|error| store.locate(&key, error))
    }
}

/// The bytes of a new object. A folder has them in a file, and any other store in memory.
pub(crate) struct Draft {
    sink: Sink,
    size: u64,
}

enum Sink {
    File(BufWriter<File>),
    Memory(Vec<u8>),
}

impl Draft {
    fn in_file(file: File) -> Self {
        Self { sink: Sink::File(BufWriter::with_capacity(GATHERED, file)), size: 0 }
    }

    fn in_memory() -> Self {
        Self { sink: Sink::Memory(Vec::new()), size: 0 }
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

    /// Appends a range of an object, which goes from file to file where both are files.
    pub fn append_from(&mut self, object: &Object, range: Range<u64>, call: &Call) -> Result<()> {
        // Between pieces of this size the call can be cancelled.
        const PIECE: u64 = 16 << 20;
        for start in range.clone().step_by(PIECE as usize) {
            call.check()?;
            let size = PIECE.min(range.end - start);
            let (Sink::File(new), Some(mut old)) = (&mut self.sink, object.file()?) else {
                self.append(&object.get_exactly(start..start + size, call)?)?;
                continue;
            };
            old.seek(SeekFrom::Start(start)).map_err(Error::io)?;
            if io::copy(&mut old.take(size), new).map_err(Error::io)? < size {
                return Err(error!(Parse, "it ends before byte {}", start + size));
            }
            self.size += size;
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
