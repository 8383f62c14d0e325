//! Replacing an object: the sole right to do so, and making its draft the stored object.

use super::draft::Draft;
use super::folder::FileLock;
use super::object::{Access, Object};
use super::turns::Turn;
use super::{Medium, Store};
use crate::call::Call;
use crate::error::Result;

/// The sole right to change one key, among all threads, and for a folder among all processes.
pub(crate) struct KeyLock(Held);

enum Held {
    File(FileLock),
    Turn { _turn: Turn },
}

impl Store {
    /// Waits for the sole right to change a normal key. Nothing is changed until that is committed.
    pub(crate) fn replace(&self, key: String, call: &Call) -> Result<Replacement> {
        let lock = self.lock(&key, call)?;
        let draft = match &lock.0 {
            Held::File(lock) => {
                Draft::in_file(lock.file().map_err(|error| self.locate(&key, error))?)
            }
            Held::Turn { .. } => Draft::in_memory(),
        };
        Ok(Replacement { store: self.clone(), key, draft, lock: Some(lock) })
    }

    /// [`Self::replace`] for an object of the array at `path`, without the lock until the draft is nearly
    /// complete. The caller must be the array's only appender.
    pub(crate) fn stage(&self, path: &str, key: String) -> Result<Replacement> {
        let draft = match &self.shared.medium {
            Medium::Folder(folder) => Draft::staged(folder.stage(path, &key)?),
            Medium::Backend(_) => Draft::in_memory(),
        };
        Ok(Replacement { store: self.clone(), key, draft, lock: None })
    }

    /// Removes what an appender of the array at `path` has staged. The caller must be its only one.
    pub(crate) fn clear_staged(&self, path: &str) -> Result<()> {
        let Medium::Folder(folder) = &self.shared.medium else { return Ok(()) };
        folder.clear_staged(path).map_err(|error| self.locate(path, error))
    }

    fn lock(&self, key: &str, call: &Call) -> Result<KeyLock> {
        self.check_writable()?;
        let held = call.waiting(|| match &self.shared.medium {
            Medium::Folder(folder) => folder.lock(key, self.settings().sync, call).map(Held::File),
            Medium::Backend(_) => self.turns.write(key, call).map(|_turn| Held::Turn { _turn }),
        });
        held.map(KeyLock).map_err(|error| self.locate(key, error))
    }

    /// Locks a key that stands for something else and is never stored, unless it is locked already.
    pub(crate) fn try_lock(&self, key: &str) -> Result<Option<KeyLock>> {
        self.check_writable()?;
        let held = match &self.shared.medium {
            Medium::Folder(folder) => {
                let lock = folder.try_lock(key, self.settings().sync);
                lock.map_err(|error| self.locate(key, error))?.map(Held::File)
            }
            Medium::Backend(_) => self.turns.try_write(key).map(|_turn| Held::Turn { _turn }),
        };
        Ok(held.map(KeyLock))
    }

    /// Whether an object is known to be absent, at less cost than its lock.
    pub(crate) fn is_surely_absent(&self, key: &str) -> bool {
        matches!(&self.shared.medium, Medium::Folder(folder) if folder.lacks(key))
    }
}

/// An object that is being replaced. If it is dropped, the old one stays.
pub(crate) struct Replacement {
    store: Store,
    key: String,
    pub draft: Draft,
    /// A staged one has none yet.
    lock: Option<KeyLock>,
}

impl Replacement {
    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn is_locked(&self) -> bool {
        self.lock.is_some()
    }

    /// Waits for the sole right to change the key, unless it has that.
    pub fn lock(&mut self, call: &Call) -> Result<()> {
        if self.lock.is_none() {
            self.lock = Some(self.store.lock(&self.key, call)?);
        }
        Ok(())
    }

    /// The object as it is stored now. Under the lock, no other writer of ours can change it.
    pub fn old(&self) -> Object<'_> {
        self.old_in(&self.store)
    }

    /// [`Self::old`] through another handle to the store, so that it can outlive this.
    pub fn old_in<'s>(&self, store: &'s Store) -> Object<'s> {
        // Any store but a folder is given the new object whole, so the old one comes in one request too.
        Object::unlocked(store, self.key.clone(), Access::AtOnce)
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

    fn end(mut self, is_stored: bool, call: &Call) -> Result<()> {
        self.lock(call)?;
        let Self { store, key, draft, mut lock } = self;
        let outcome = call.waiting(|| match (&mut lock, &store.shared.medium) {
            (Some(KeyLock(Held::File(lock))), _) if is_stored => draft.commit(lock),
            (Some(KeyLock(Held::File(lock))), _) => lock.delete(),
            (_, Medium::Backend(backend)) if is_stored => {
                backend.put(&key, draft.into_bytes(), call)
            }
            (_, Medium::Backend(backend)) => backend.delete(&key, call),
            (_, Medium::Folder(_)) => unreachable!("a folder's locks are files"),
        });
        // Even a failure may have changed the object.
        store.shared.cache.forget(&key);
        outcome.map_err(|error| store.locate(&key, error))
    }
}
