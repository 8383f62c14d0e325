//! The write loop: it locks each object that a transfer changes, and makes its new bytes.

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::Duration;

use super::crew::{Staffing, Work, Worker};
use super::encode::Encoder;
use super::shard::NewShard;
use super::stored::Stored;
use super::strings::StringSlice;
use super::unfinished::Unfinished;
use crate::call::{Call, lock};
use crate::error::Result;
use crate::store::Object;
use crate::transfer::{FetchRange, Part, Parts};
use crate::zarr::ShardIndex;

/// While objects wait for the disk, so many are in flight. A file system commits them together.
const SYNCS_IN_FLIGHT: usize = 8;
const SYNC_TIME: Duration = Duration::from_millis(1);

impl Stored {
    /// Writes all the parts. The request holds handles if there are `strings`. With `unfinished`, shards
    /// are left there in place of being stored.
    pub(super) fn write(
        &self,
        parts: Parts,
        strings: Option<StringSlice>,
        unfinished: Option<&Unfinished>,
        call: &Call,
    ) -> Result<()> {
        let ((request_size, chunk_size), count) = (parts.sizes(), parts.count_left());
        let writing = Writing {
            encoder: Encoder { stored: self, strings },
            unfinished,
            chunk_size,
            object_size: chunk_size.max(request_size / count.max(1)),
            parts: std::marker::PhantomData,
        };
        let outcome = call.counting(count, || Worker::new(&writing, call).share(parts, &None));
        self.store.pool().trim();
        outcome
    }

    /// Whether the objects are shards that can be written an inner chunk at a time. One with codecs after it
    /// can only be made in memory, and so is one that is to grow by appending.
    pub(super) fn streams_shards(&self) -> bool {
        self.layout.shard_levels() > 0 && self.chains[0].is_empty() && !self.options().append
    }

    /// About how long it takes to store an object, which is ten times as long as to fetch one.
    pub(super) fn time_to_store(&self) -> Duration {
        if self.store.syncs() { SYNC_TIME } else { self.store.profile().latency }.saturating_mul(10)
    }

    pub(super) fn staffing_to_write(&self) -> Staffing {
        let waits = self.store.syncs() && self.store.thread_count() > 1;
        self.staffing(if waits { SYNCS_IN_FLIGHT } else { self.store.profile().requests })
    }
}

struct Writing<'a, 'r> {
    encoder: Encoder<'a>,
    unfinished: Option<&'a Unfinished>,
    /// The bytes of a decoded chunk, and about those that are encoded for an object.
    chunk_size: u64,
    object_size: u64,
    parts: std::marker::PhantomData<Parts<'r>>,
}

/// A stored shard whose inner chunks are being encoded, perhaps by several threads.
struct OpenShard<'a> {
    key: String,
    index: ShardIndex,
    /// The thread that adds the last part takes this and the new one.
    old: RwLock<Option<Object<'a>>>,
    new: Mutex<Option<NewShard>>,
}

impl<'a, 'r> Work for Writing<'a, 'r> {
    type Item = Part<'r>;
    type Items = Parts<'r>;
    type Context = Option<Arc<OpenShard<'a>>>;

    fn run(&self, part: Part<'r>, shard: &Self::Context, worker: Worker<Self>) -> Result<()> {
        let stored = self.encoder.stored;
        if let Some(shard) = shard {
            let outcome = self.add_to_shard(&part, shard, worker.call);
            return outcome.map_err(|error| stored.blame(&shard.key, error));
        }
        let key = stored.key(part.key());
        let outcome = match stored.streams_shards() {
            true => self.open_shard(&part, key.clone(), worker),
            false => self.replace(&part, key.clone(), worker.call).map(|()| worker.call.count(1)),
        };
        outcome.map_err(|error| stored.blame(&key, error))
    }

    fn cost(&self, shard: &Self::Context) -> Duration {
        // Encoding takes about three times as long as decoding.
        let stored = self.encoder.stored;
        let time = |bytes: u64| stored.time_for(bytes).saturating_mul(3);
        match shard {
            Some(_) => time(self.chunk_size),
            None => time(self.object_size).saturating_add(stored.time_to_store()),
        }
    }

    fn staffing(&self) -> Staffing {
        self.encoder.stored.staffing_to_write()
    }
}

impl<'a, 'r> Writing<'a, 'r> {
    /// Makes an object in memory, and stores it.
    fn replace(&self, part: &Part, key: String, call: &Call) -> Result<()> {
        let store = &self.encoder.stored.store;
        if part.is_replaced_whole()? {
            return match self.encoder.rewrite(part, None, call)? {
                Some(new) => store.replace(key, call)?.finish(Some(&new), call),
                None => store.remove(key, call),
            };
        }
        let replacement = store.replace(key, call)?;
        let old = replacement.old().get(FetchRange::Whole, call)?;
        replacement.finish(self.encoder.rewrite(part, old, call)?.as_deref(), call)
    }

    fn open_shard(&self, part: &Part<'r>, key: String, worker: Worker<Self>) -> Result<()> {
        let (store, index, call) = (&self.encoder.stored.store, part.index()?, worker.call);
        let mut new = match self.unfinished.map(|shards| shards.resume(&key)).transpose()? {
            Some(Some(resumed)) => resumed,
            _ if self.unfinished.is_some_and(Unfinished::are_staged) => {
                NewShard::new(&index, store.stage(&self.encoder.stored.path, key)?, call)?
            }
            _ => NewShard::new(&index, store.replace(key, call)?, call)?,
        };
        let (old, parts) = (new.old(store), part.open_index(None)?.parts());
        if !part.is_replaced_whole()? {
            new.adopt(&old, call)?;
        }
        new.expect(parts.count_left());
        let (key, old, new) = (old.key().into(), RwLock::new(Some(old)), Mutex::new(Some(new)));
        worker.share(parts, &Some(Arc::new(OpenShard { key, index, old, new })))
    }

    fn add_to_shard(&self, part: &Part, open: &OpenShard, call: &Call) -> Result<()> {
        let slot = part.slot(&open.index);
        let range = match part.is_replaced_whole()? {
            true => None,
            false => lock(&open.new).as_ref().and_then(|new| new.old_range(slot)),
        };
        let fetch = |range| {
            let old = open.old.read().unwrap_or_else(PoisonError::into_inner);
            old.as_ref().expect("this part is not added yet").get_exactly(range, call)
        };
        let old = range.map(fetch).transpose()?;
        let body = self.encoder.rewrite(part, old, call)?;
        let complete = {
            let mut shared = lock(&open.new);
            // It is put back only if adding succeeds, so a shard that lacks a piece is never stored.
            let Some(mut new) = shared.take() else { return Ok(()) };
            new.add(part.number() as u64, slot, body)?;
            *shared = Some(new);
            shared.take_if(|new| new.has_all_expected())
        };
        match (complete, self.unfinished) {
            (None, _) => Ok(()),
            (Some(new), Some(unfinished)) => unfinished.keep(new),
            (Some(new), None) => {
                let old = open.old.write().unwrap_or_else(PoisonError::into_inner).take();
                new.commit(old.expect("one part is the last"), call).map(|()| call.count(1))
            }
        }
    }
}
