//! One version of a stored object, for as long as a read or a write is busy with it.
//!
//! An object is opened by its first fetch. A file then stays open, and bytes that came whole are held,
//! so neither can change. Any other store is asked again for each range, and each answer's stamp is
//! compared with the first. A part that comes from the cache sets the stamp in the same way, so it
//! costs no request of its own where the object is fetched from anyway.
//!
//! A stamp that differs is an error, after which the object [has changed](Object::has_changed) and
//! the caller starts it again.

use std::fs::File;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;

use super::backend::Stamp;
use super::cache::{Cached, Entry, Found};
use super::turns::Turn;
use super::{Backend, Medium, Store, folder};
use crate::call::Call;
use crate::error::{Error, Result, error};
use crate::transfer::FetchRange;

pub(crate) struct Object<'s> {
    store: &'s Store,
    key: String,
    access: Access,
    /// The cache's count of changes when the object was first looked at.
    change_count: u64,
    /// Of the first answer, or of the first part that came from the cache.
    stamp: OnceLock<Stamp>,
    content: OnceLock<Content>,
    has_changed: AtomicBool,
    _turn: Option<Turn>,
}

/// How an object is read. The later ways serve when it has changed during the earlier ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Cached,
    Fresh,
    /// In one request, which no change can come between.
    AtOnce,
}

enum Content {
    Absent,
    File(File),
    Held(Bytes),
    /// Each range is a request.
    Remote,
}

impl<'s> Object<'s> {
    /// Waits for any writer of the object, if the store could not tell a reader of the change.
    pub fn new(store: &'s Store, key: String, access: Access, call: &Call) -> Result<Self> {
        let turn = match store.profile().has_versions {
            true => None,
            false => Some(store.turns.read(&key, call)?),
        };
        Ok(Self { _turn: turn, ..Self::unlocked(store, key, access) })
    }

    pub(super) fn unlocked(store: &'s Store, key: String, access: Access) -> Self {
        let change_count = store.shared.cache.change_count();
        let (stamp, content, has_changed) = Default::default();
        Self { store, key, access, change_count, stamp, content, has_changed, _turn: None }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    /// The size of an object that was fetched from, if the store tells it.
    pub fn size(&self) -> Option<u64> {
        self.stamp.get()?.size
    }

    pub fn has_changed(&self) -> bool {
        self.has_changed.load(Ordering::Relaxed)
    }

    /// Whether all its bytes are in memory, so that a fetch costs nothing.
    pub fn is_held(&self) -> bool {
        matches!(self.content.get(), Some(Content::Held(_)))
    }

    /// As much of a range as the object has, or `None` if it is not stored.
    pub fn get(&self, range: FetchRange, call: &Call) -> Result<Option<Bytes>> {
        self.fetch(range, call).map_err(|error| self.store.locate(&self.key, error))
    }

    /// [`Self::get`] into `out`. It gives the range's size, and has filled `out` if that is its length.
    pub fn get_into(&self, range: FetchRange, out: &mut [u8], call: &Call) -> Result<Option<u64>> {
        let mut fill = || {
            if let Some(file) = self.file()? {
                let range = self.clip(&range);
                if range.end - range.start == out.len() as u64 {
                    folder::read_at(file, range.start, out)?;
                }
                return Ok(Some(range.end - range.start));
            }
            let bytes = self.fetch(range.clone(), call)?;
            Ok(bytes.map(|bytes| {
                if bytes.len() == out.len() {
                    out.copy_from_slice(&bytes);
                }
                bytes.len() as u64
            }))
        };
        fill().map_err(|error| self.store.locate(&self.key, error))
    }

    /// [`Self::get`] for a range that an index or a header names, so that less than all is damage.
    pub fn get_exactly(&self, range: Range<u64>, call: &Call) -> Result<Bytes> {
        let (size, end) = (range.end - range.start, range.end);
        call.check_size(size).map_err(|error| self.store.locate(&self.key, error))?;
        let bytes = if size == 0 { None } else { self.get(FetchRange::Range(range), call)? };
        match bytes.unwrap_or_default() {
            bytes if bytes.len() as u64 == size => Ok(bytes),
            _ => Err(self.store.locate(&self.key, error!(Parse, "it ends before byte {end}"))),
        }
    }

    /// The open file, if the store is a folder and the object is stored.
    fn file(&self) -> Result<Option<&File>> {
        let Medium::Folder(folder) = &self.store.shared.medium else { return Ok(None) };
        if self.content.get().is_none() {
            // Threads that race here open a file each, and the stamps show whether it is the same one.
            match folder.open(&self.key)? {
                Some((file, stamp)) => self.accept(stamp, Content::File(file))?,
                None => self.accept_absence()?,
            }
        }
        Ok(if let Some(Content::File(file)) = self.content.get() { Some(file) } else { None })
    }

    fn fetch(&self, range: FetchRange, call: &Call) -> Result<Option<Bytes>> {
        self.file()?;
        match (self.content.get(), &self.store.shared.medium) {
            (Some(Content::File(file)), _) => {
                let range = self.clip(&range);
                let mut buffer = self.store.buffer(range.end - range.start, call)?;
                folder::read_at(file, range.start, &mut buffer)?;
                Ok(Some(buffer.freeze()))
            }
            (Some(Content::Held(bytes)), _) => Ok(Some(cut(bytes, &range))),
            (None | Some(Content::Remote), Medium::Backend(backend)) => {
                self.request(&**backend, range, call)
            }
            _ => Ok(None),
        }
    }

    fn request(&self, from: &dyn Backend, range: FetchRange, call: &Call) -> Result<Option<Bytes>> {
        let asked = if self.access == Access::AtOnce { FetchRange::Whole } else { range.clone() };
        let most = asked.size();
        let Some(mut piece) = call.waiting(|| from.get(&self.key, asked, call))? else {
            return self.accept_absence().map(|()| None);
        };
        let found = piece.bytes.len() as u64;
        match most.filter(|_| !piece.is_whole) {
            Some(most) if found > most => {
                Err(error!(Io, "the store gave {found} bytes for a range of {most}"))
            }
            Some(_) => self.accept(piece.stamp, Content::Remote).map(|()| Some(piece.bytes)),
            None => {
                let bytes = cut(&piece.bytes, &range);
                piece.stamp.size = Some(found);
                self.accept(piece.stamp, Content::Held(piece.bytes)).map(|()| Some(bytes))
            }
        }
    }

    fn clip(&self, range: &FetchRange) -> Range<u64> {
        clip(range, self.size().unwrap_or(0))
    }

    fn accept(&self, stamp: Stamp, content: Content) -> Result<()> {
        let is_same = match self.stamp.set(stamp) {
            Ok(()) => true,
            Err(stamp) => self.stamp.get().is_some_and(|first| first.matches(&stamp)),
        };
        if !is_same || matches!(self.content.get_or_init(|| content), Content::Absent) {
            return Err(self.changed());
        }
        Ok(())
    }

    fn accept_absence(&self) -> Result<()> {
        if self.stamp.get().is_some() {
            return Err(self.changed());
        }
        self.content.get_or_init(|| Content::Absent);
        Ok(())
    }

    #[cold]
    fn changed(&self) -> Error {
        self.has_changed.store(true, Ordering::Relaxed);
        self.store.shared.cache.forget(&self.key);
        error!(Io, "it was changed by another writer while it was being read")
    }

    /// Looks a part up in the cache. Once bytes are taken, the object must be [confirmed](Self::confirm).
    pub fn cached(&self, part: &Cached) -> Found {
        let settings = self.store.settings();
        if self.access != Access::Cached || settings.cache_size == 0 {
            return Found::Nothing;
        }
        // Another handle, with other settings, may have kept it.
        self.store.shared.cache.find(&self.key, part, |kept| {
            (kept.is_settled || settings.unchanging)
                && self.stamp.get_or_init(|| kept.clone()).matches(kept)
        })
    }

    /// Whether parts of an object that was fetched from can be kept, since a change would be noticed.
    pub fn is_cacheable(&self) -> bool {
        let settings = self.store.settings();
        let is_settled = self.stamp.get().is_some_and(|stamp| stamp.is_settled);
        self.access == Access::Cached
            && settings.cache_size > 0
            && (is_settled || settings.unchanging)
    }

    /// Keeps a part of `size` bytes in the cache, or without its bytes a note that it was read.
    pub fn remember(&self, part: Cached, bytes: Option<Bytes>, size: usize) {
        if let Some(stamp) = self.stamp.get().filter(|_| self.is_cacheable()) {
            let (object, entry) = ((&*self.key, stamp, self.change_count), Entry::new(bytes, size));
            self.store.shared.cache.add(object, (part, entry), self.store.settings().cache_size);
        }
    }

    /// Checks that the object is still the one that parts from the cache were of, if no fetch has.
    pub fn confirm(&self, call: &Call) -> Result<()> {
        let is_presumed = self.stamp.get().is_some() && self.content.get().is_none();
        if !is_presumed || self.store.settings().unchanging || self.store.profile().is_snapshot {
            return Ok(());
        }
        match &self.store.shared.medium {
            Medium::Folder(folder)
                if folder
                    .stamp(&self.key)
                    .zip(self.stamp.get())
                    .is_some_and(|(a, b)| a.matches(b)) =>
            {
                Ok(())
            }
            _ => self.get(FetchRange::Range(0..1), call).map(drop),
        }
    }
}

/// The part of a range that an object of this size has.
pub(crate) fn clip(range: &FetchRange, size: u64) -> Range<u64> {
    match range {
        FetchRange::Whole => 0..size,
        FetchRange::Range(range) => range.start.min(size)..range.end.max(range.start).min(size),
        FetchRange::Suffix(last) => size.saturating_sub(*last)..size,
    }
}

fn cut(object: &Bytes, range: &FetchRange) -> Bytes {
    let range = clip(range, object.len() as u64);
    object.slice(range.start as usize..range.end as usize)
}

impl FetchRange {
    /// The most bytes that it can give, unless it is the whole object.
    pub(crate) fn size(&self) -> Option<u64> {
        match self {
            Self::Whole => None,
            Self::Range(range) => Some(range.end.saturating_sub(range.start)),
            Self::Suffix(size) => Some(*size),
        }
    }
}
