//! A store in memory. A read borrows an object's bytes, which a later put does not touch.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use bytes::Bytes;

use super::{Backend, Piece, Profile};
use crate::call::Call;
use crate::error::Result;
use crate::kernel::memory;
use crate::transfer::FetchRange;

#[derive(Default)]
pub(super) struct Memory(RwLock<Objects>);

#[derive(Default)]
struct Objects {
    /// Each has the count of puts at its own, as its version.
    by_key: HashMap<String, (Bytes, u64)>,
    put_count: u64,
}

impl Memory {
    fn objects(&self) -> RwLockReadGuard<'_, Objects> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn objects_mut(&self) -> RwLockWriteGuard<'_, Objects> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Backend for Memory {
    fn location(&self) -> &str {
        "the memory store"
    }

    fn get(&self, key: &str, _: FetchRange, _: &Call) -> Result<Option<Piece>> {
        let object = self.objects().by_key.get(key).cloned();
        Ok(object.map(|(bytes, count)| Piece::of_whole(bytes).with_version(count.to_ne_bytes())))
    }

    fn put(&self, key: &str, mut bytes: Vec<u8>, _: &Call) -> Result<()> {
        bytes.shrink_to_fit();
        let mut objects = self.objects_mut();
        objects.put_count += 1;
        let object = (bytes.into(), objects.put_count);
        let count = objects.by_key.len();
        objects.by_key.try_reserve(1).map_err(|_| memory::exhausted::<String>(2 * count))?;
        let old = objects.by_key.insert(key.into(), object);
        // Freeing a large object takes a while, so readers are let in first.
        drop((objects, old));
        Ok(())
    }

    fn delete(&self, key: &str, _: &Call) -> Result<()> {
        self.objects_mut().by_key.remove(key);
        Ok(())
    }

    fn list(&self, prefix: &str, _: &Call) -> Result<Option<Vec<String>>> {
        let mut keys = Vec::new();
        for key in self.objects().by_key.keys().filter(|key| key.starts_with(prefix)) {
            memory::push(&mut keys, key.clone())?;
        }
        Ok(Some(keys))
    }

    fn profile(&self) -> Profile {
        Profile {
            is_writable: true,
            has_versions: true,
            latency: Duration::from_nanos(200),
            max_gap: 1 << 20,
            max_fetch: 1 << 20,
            ..Profile::default()
        }
    }
}
