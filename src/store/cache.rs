//! Shard indexes and decoded chunks, by the object that they came from. The least recently used go
//! first. Whether an object is still the same is for [`Object`](super::Object) to find out.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use super::backend::Stamp;
use crate::call::lock;
use crate::kernel::Dims;

/// About what the maps spend on an entry, which counts towards the size.
const OVERHEAD: usize = 400;

/// A part of an object that may be cached.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cached {
    /// An index, by its offset and its size.
    Index(crate::transfer::FetchRange),
    /// A decoded chunk. Each opening of an array has its own number, since it may have its own codecs.
    Chunk { array: u64, chunk: Dims<i64> },
}

/// What the cache knows of a part.
pub(crate) enum Found {
    Nothing,
    /// It was read lately, but its bytes were not kept.
    Noted,
    Bytes(Bytes),
}

#[derive(Default)]
pub(super) struct Cache {
    entries: Mutex<Entries>,
    /// Counts the objects that were changed through this store. A read that began before a change adds
    /// nothing afterwards, since it may hold what was replaced.
    change_count: AtomicU64,
}

#[derive(Default)]
struct Entries {
    objects: HashMap<Arc<str>, (Stamp, HashMap<Cached, Entry>)>,
    /// By the time of their last use.
    by_age: BTreeMap<u64, (Arc<str>, Cached)>,
    time: u64,
    size: usize,
}

pub(super) struct Entry {
    bytes: Option<Bytes>,
    size: usize,
    used_at: u64,
}

impl Entry {
    /// A note without bytes has their size all the same. So it is gone before its part is read again
    /// whenever the bytes would have been, and a scan that the cache cannot hold never fills it.
    pub fn new(bytes: Option<Bytes>, size: usize) -> Self {
        Self { bytes, size: size.saturating_add(OVERHEAD), used_at: 0 }
    }
}

impl Cache {
    pub fn change_count(&self) -> u64 {
        self.change_count.load(Ordering::SeqCst)
    }

    /// Bytes are given only if the stamp that they were kept under `is_usable`.
    pub fn find(&self, key: &str, part: &Cached, is_usable: impl FnOnce(&Stamp) -> bool) -> Found {
        let Entries { objects, by_age, time, .. } = &mut *lock(&self.entries);
        let Some((stamp, parts)) = objects.get_mut(key) else { return Found::Nothing };
        let Some(entry) = parts.get_mut(part) else { return Found::Nothing };
        let Some(bytes) = &entry.bytes else { return Found::Noted };
        if !is_usable(stamp) {
            return Found::Nothing;
        }
        if entry.used_at != *time {
            *time += 1;
            let place = by_age.remove(&std::mem::replace(&mut entry.used_at, *time));
            by_age.extend(place.map(|place| (*time, place)));
        }
        Found::Bytes(bytes.clone())
    }

    /// Adds a part of an object that was opened at this `change_count`, and keeps within `capacity`.
    pub fn add(
        &self,
        (key, stamp, change_count): (&str, &Stamp, u64),
        (part, mut entry): (Cached, Entry),
        capacity: usize,
    ) {
        let entries = &mut *lock(&self.entries);
        if entry.size > capacity || change_count != self.change_count() {
            return;
        }
        match entries.objects.get(key) {
            Some((kept, _)) if !kept.matches(stamp) => entries.remove_object(key),
            _ => entries.remove(key, &part),
        }
        while entries.size > capacity - entry.size
            && let Some((_, (key, part))) = entries.by_age.pop_first()
        {
            entries.remove(&key, &part);
        }
        entries.time += 1;
        (entry.used_at, entries.size) = (entries.time, entries.size + entry.size);
        let key: Arc<str> = key.into();
        entries.by_age.insert(entries.time, (key.clone(), part.clone()));
        let (_, parts) = entries.objects.entry(key).or_insert((stamp.clone(), HashMap::new()));
        parts.insert(part, entry);
    }

    /// For an object that has changed.
    pub fn forget(&self, key: &str) {
        let mut entries = lock(&self.entries);
        self.change_count.fetch_add(1, Ordering::SeqCst);
        entries.remove_object(key);
    }

    /// [`Self::forget`] for each key that starts with a prefix.
    pub fn forget_under(&self, prefix: &str) {
        let mut entries = lock(&self.entries);
        self.change_count.fetch_add(1, Ordering::SeqCst);
        let keys = entries.objects.keys().filter(|key| key.starts_with(prefix));
        keys.cloned().collect::<Vec<_>>().iter().for_each(|key| entries.remove_object(key));
    }
}

impl Entries {
    fn remove(&mut self, key: &str, part: &Cached) {
        let Some((_, parts)) = self.objects.get_mut(key) else { return };
        let Some(entry) = parts.remove(part) else { return };
        if parts.is_empty() {
            self.objects.remove(key);
        }
        self.release(&entry);
    }

    fn remove_object(&mut self, key: &str) {
        if let Some((_, parts)) = self.objects.remove(key) {
            parts.values().for_each(|entry| self.release(entry));
        }
    }

    fn release(&mut self, entry: &Entry) {
        self.by_age.remove(&entry.used_at);
        self.size -= entry.size;
    }
}
