//! Getting, putting, deleting and listing the objects of any store by their keys.

use std::collections::BTreeSet;
use std::ops::Range;

use bytes::Bytes;

use super::key::{self, normalize, normalize_key};
use super::{Access, Medium, Object, Store};
use crate::call::Call;
use crate::error::{Result, error};
use crate::kernel::memory;
use crate::transfer::FetchRange;

/// The names that are directly inside a folder of a store, sorted by their bytes.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    pub objects: BTreeSet<String>,
    pub folders: BTreeSet<String>,
}

impl Store {
    /// An object's bytes, or `None` if it is not stored.
    pub fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.get_range(key, FetchRange::Whole)?.map(|(bytes, _)| bytes))
    }

    /// As much of a range as an object has, and the object's size if the store tells it.
    pub fn get_range(
        &self,
        key: &str,
        range: FetchRange,
    ) -> Result<Option<(Vec<u8>, Option<u64>)>> {
        let call = &self.call();
        call.check()?;
        // A range that is too long to ask for may be one that means "to the end" of a small object.
        let size = match range {
            FetchRange::Range(Range { start, end }) => call.check_size(end.saturating_sub(start)),
            FetchRange::Suffix(size) => call.check_size(size),
            FetchRange::Whole => Ok(0),
        };
        let access = if size.is_ok() { Access::Fresh } else { Access::AtOnce };
        let object = Object::new(self, normalize_key(key)?, access, call)?;
        let Some(bytes) = object.get(range, call)? else { return Ok(None) };
        if access == Access::AtOnce {
            call.check_size(bytes.len() as u64).map_err(|error| self.locate(key, error))?;
        }
        let mut copy = memory::reserve(bytes.len())?;
        copy.extend_from_slice(&bytes);
        drop(bytes);
        self.pool().trim();
        Ok(Some((copy, object.size())))
    }

    /// Replaces an object, wholly or not at all.
    pub fn put(&self, key: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        let call = &self.call();
        call.check()?;
        self.replace(normalize_key(key)?, call)?.finish(Some(bytes.as_ref()), call)
    }

    /// Removes an object. It is no error if there is none.
    pub fn delete(&self, key: &str) -> Result<()> {
        let call = &self.call();
        call.check()?;
        self.remove(normalize_key(key)?, call)
    }

    /// The keys of all objects under a path, at any depth, sorted by their bytes. A store that cannot
    /// list is `Unsupported`.
    pub fn keys(&self, path: &str) -> Result<Vec<String>> {
        let mut keys = Vec::new();
        self.for_each_key(&normalize(path)?, &self.call(), |key| memory::push(&mut keys, key))?;
        keys.sort_unstable();
        keys.dedup();
        Ok(keys)
    }

    /// All the bytes of the object at a normal key.
    pub(crate) fn fetch(&self, key: String, call: &Call) -> Result<Option<Bytes>> {
        Object::new(self, key, Access::Fresh, call)?.get(FetchRange::Whole, call)
    }

    /// Deletes the object at a normal key. Where there is none, no folder is made for its lock.
    pub(crate) fn remove(&self, key: String, call: &Call) -> Result<()> {
        self.check_writable()?;
        if self.is_surely_absent(&key) { Ok(()) } else { self.replace(key, call)?.delete(call) }
    }

    /// What is directly inside a normal path, or `None` if the store cannot list.
    pub(crate) fn listing(&self, path: &str, call: &Call) -> Result<Option<Listing>> {
        let (prefix, mut listing) = (key::join(path, ""), Listing::default());
        let Some(keys) = self.list_prefix(&prefix, call)? else { return Ok(None) };
        for name in keys.iter().map(|key| &key[prefix.len()..]) {
            match name.split_once('/') {
                Some((folder, _)) if listing.folders.contains(folder) => false,
                Some((folder, _)) => listing.folders.insert(folder.into()),
                None => listing.objects.insert(name.into()),
            };
        }
        Ok(Some(listing))
    }

    /// Hands `visit` the key of each object under a normal path, in any order.
    pub(crate) fn for_each_key(
        &self,
        path: &str,
        call: &Call,
        visit: impl FnMut(String) -> Result<()>,
    ) -> Result<()> {
        self.walk(path, call, |_| true, visit)
    }

    /// [`Self::for_each_key`], in only those folders whose prefix it `enters`.
    pub(super) fn walk(
        &self,
        path: &str,
        call: &Call,
        enters: impl Fn(&str) -> bool,
        mut visit: impl FnMut(String) -> Result<()>,
    ) -> Result<()> {
        let mut prefixes = BTreeSet::from([key::join(path, "")]);
        while let Some(prefix) = prefixes.pop_first() {
            let refusal =
                || self.locate(path, error!(Unsupported, "the store cannot list its keys"));
            for key in self.list_prefix(&prefix, call)?.ok_or_else(refusal)? {
                if !key.ends_with('/') {
                    visit(key)?;
                } else if enters(&key) {
                    prefixes.insert(key);
                }
            }
        }
        Ok(())
    }

    /// What [`Backend::list`](super::Backend::list) gives, less anything that is not under the prefix.
    fn list_prefix(&self, prefix: &str, call: &Call) -> Result<Option<Vec<String>>> {
        call.check()?;
        let keys = match &self.shared.medium {
            Medium::Folder(folder) => folder.list(prefix).map(Some),
            Medium::Backend(backend) => backend.list(prefix, call),
        };
        let mut keys = keys.map_err(|error| self.locate(prefix, error))?;
        let is_inside = |key: &String| key.len() > prefix.len() && key.starts_with(prefix);
        keys.iter_mut().for_each(|keys| keys.retain(is_inside));
        Ok(keys)
    }
}
