//! Shards that several writes fill, a few inner chunks each, and that are stored once at the end.
//!
//! A copy does so with a shard that is larger than its memory, and holds the shard's lock meanwhile. An
//! appender does so with a layer of shards. It may take hours, so it stages them without their locks, and
//! merges each with what is stored when it commits it.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use super::crew::{Staffing, Work, Worker};
use super::shard::NewShard;
use super::stored::Stored;
use crate::call::{Call, lock};
use crate::error::Result;

/// No two of the writes touch one inner chunk. If it is dropped, the old shards stay.
pub(super) struct Unfinished {
    by_key: Mutex<BTreeMap<String, NewShard>>,
    are_staged: bool,
}

impl Unfinished {
    /// For one shard at a time, since two writers that each hold a lock could wait for each other's.
    pub fn locked() -> Self {
        Self { by_key: Mutex::default(), are_staged: false }
    }

    /// The inner chunks that are written start from the fill value, whatever is stored.
    pub fn staged() -> Self {
        Self { by_key: Mutex::default(), are_staged: true }
    }

    pub fn are_staged(&self) -> bool {
        self.are_staged
    }

    pub fn keep(&self, mut shard: NewShard) -> Result<()> {
        shard.replacement.draft.suspend()?;
        lock(&self.by_key).insert(shard.replacement.key().into(), shard);
        Ok(())
    }

    /// Takes a shard back, if an earlier write has begun it.
    pub fn resume(&self, key: &str) -> Result<Option<NewShard>> {
        let shard = lock(&self.by_key).remove(key);
        shard.map(|mut shard| shard.replacement.draft.resume().map(|()| shard)).transpose()
    }

    /// Stores them all.
    pub fn commit(&self, stored: &Stored, call: &Call) -> Result<()> {
        let shards: Vec<_> =
            std::mem::take(&mut *lock(&self.by_key)).into_values().map(Ok).collect();
        Worker::new(&Committing(stored), call).share(shards.into_iter(), &())
    }
}

struct Committing<'a>(&'a Stored);

impl Work for Committing<'_> {
    type Item = NewShard;
    type Items = std::vec::IntoIter<Result<NewShard>>;
    type Context = ();

    fn run(&self, mut shard: NewShard, (): &(), worker: Worker<Self>) -> Result<()> {
        let (old, call) = (shard.old(&self.0.store), worker.call);
        let key = old.key().to_owned();
        let commit = || {
            shard.replacement.draft.resume()?;
            shard.replacement.lock(call)?;
            shard.adopt(&old, call)?;
            shard.commit(old, call)
        };
        commit().map_err(|error| self.0.blame(&key, error))
    }

    fn cost(&self, (): &()) -> Duration {
        self.0.time_to_store()
    }

    fn staffing(&self) -> Staffing {
        self.0.staffing_to_write()
    }
}
