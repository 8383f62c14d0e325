//! The write loop: it locks each object that a transfer changes, and makes its new bytes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;

use super::crew::{Staffing, Work, Worker};
use super::encode::Encoder;
use super::shard::NewShard;
use super::stored::Stored;
use super::strings::StringSlice;
use crate::call::{Call, lock};
use crate::error::Result;
use crate::store::{Object, Replacement};
use crate::transfer::{FetchRange, Part, Parts};
use crate::zarr::ShardIndex;

/// While objects wait for the disk, so many are in flight. A file system commits them together.
const SYNCS_IN_FLIGHT: usize = 8;
const SYNC_TIME: Duration = Duration::from_millis(1);

/// The most bytes of inner chunks that wait for an earlier one, so that a shard has them in order.
const MOST_WAITING: usize = 16 << 20;

impl Stored {
    /// Writes all the parts. The request holds handles if there are `strings`. With `is_alone` it starts no
    /// threads.
    pub(super) fn write(
        &self,
        parts: Parts,
        strings: Option<StringSlice>,
        is_alone: bool,
        call: &Call,
    ) -> Result<()> {
        let ((request_size, chunk_size), count) = (parts.sizes(), parts.count_left());
        let writing = Writing {
            encoder: Encoder { stored: self, strings },
            is_alone,
            chunk_size,
            object_size: chunk_size.max(request_size / count.max(1)),
            parts: std::marker::PhantomData,
        };
        let outcome = call.counting(count, || Worker::new(&writing, call).share(parts, &None));
        self.store.pool().trim();
        outcome
    }
}

struct Writing<'a, 'r> {
    encoder: Encoder<'a>,
    is_alone: bool,
    /// The bytes of a decoded chunk, and about those that are encoded for an object.
    chunk_size: u64,
    object_size: u64,
    parts: std::marker::PhantomData<Parts<'r>>,
}

/// A stored shard whose inner chunks are being encoded, perhaps by several threads.
struct OpenShard<'a> {
    old: Object<'a>,
    index: ShardIndex,
    part_count: i64,
    /// The thread that adds the last part takes it.
    progress: Mutex<Option<Progress<'a>>>,
}

struct Progress<'a> {
    replacement: Replacement<'a>,
    shard: NewShard,
    /// The number of the first part that is not added yet.
    next: i64,
    /// The slots and bytes of later parts that are ready, or `None` for one that was added out of turn.
    waiting: BTreeMap<i64, Option<(usize, Option<Bytes>)>>,
    waiting_size: usize,
}

impl Progress<'_> {
    fn add(&mut self, number: i64, slot: usize, body: Option<Bytes>) -> Result<()> {
        let size = |body: &Option<Bytes>| body.as_ref().map_or(0, Bytes::len);
        if self.waiting_size + size(&body) > MOST_WAITING {
            self.shard.add(slot, body.as_deref(), &mut self.replacement.draft)?;
            self.waiting.insert(number, None);
        } else {
            self.waiting_size += size(&body);
            self.waiting.insert(number, Some((slot, body)));
        }
        while let Some(ready) = self.waiting.remove(&self.next) {
            if let Some((slot, body)) = ready {
                self.waiting_size -= size(&body);
                self.shard.add(slot, body.as_deref(), &mut self.replacement.draft)?;
            }
            self.next += 1;
        }
        Ok(())
    }
}

impl<'a, 'r> Work for Writing<'a, 'r> {
    type Item = Part<'r>;
    type Items = Parts<'r>;
    type Context = Option<Arc<OpenShard<'a>>>;

    fn run(&self, part: Part<'r>, shard: &Self::Context, worker: Worker<Self>) -> Result<()> {
        let stored = self.encoder.stored;
        if let Some(shard) = shard {
            let outcome = self.add_to_shard(&part, shard, worker.call);
            return outcome.map_err(|error| stored.blame(shard.old.key(), error));
        }
        let key = stored.key(part.key());
        // A shard with codecs after it can only be made in memory. So is one that is to grow by appending.
        let outcome = match part.is_shard()
            && stored.chains[0].is_empty()
            && !stored.options().append
        {
            true => self.open_shard(&part, key.clone(), worker),
            false => self.replace(&part, key.clone(), worker.call).map(|()| worker.call.count(1)),
        };
        outcome.map_err(|error| stored.blame(&key, error))
    }

    fn cost(&self, shard: &Self::Context) -> Duration {
        // Encoding takes about three times as long as decoding, and storing ten times as long as fetching.
        let stored = self.encoder.stored;
        let time = |bytes: u64| stored.time_for(bytes).saturating_mul(3);
        let wait = if stored.store.syncs() { SYNC_TIME } else { stored.store.profile().latency };
        match shard {
            Some(_) => time(self.chunk_size),
            None => time(self.object_size).saturating_add(wait.saturating_mul(10)),
        }
    }

    fn staffing(&self) -> Staffing {
        let (stored, store) = (self.encoder.stored, &self.encoder.stored.store);
        match self.is_alone {
            true => Staffing::ALONE,
            false if store.syncs() && store.thread_count() > 1 => stored.staffing(SYNCS_IN_FLIGHT),
            false => stored.staffing(store.profile().requests),
        }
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
        let (index, call) = (part.index()?, worker.call);
        let mut shard = NewShard::new(&index, call)?;
        let parts = part.open_index(None)?.parts();
        let mut replacement = self.encoder.stored.store.replace(key, call)?;
        let old = replacement.old();
        if !part.is_replaced_whole()? {
            shard.adopt(&old, call)?;
        }
        shard.begin(&mut replacement.draft)?;
        let progress =
            Progress { replacement, shard, next: 0, waiting: BTreeMap::new(), waiting_size: 0 };
        let (part_count, progress) = (parts.count_left() as i64, Mutex::new(Some(progress)));
        worker.share(parts, &Some(Arc::new(OpenShard { old, index, part_count, progress })))
    }

    fn add_to_shard(&self, part: &Part, open: &OpenShard, call: &Call) -> Result<()> {
        let slot = part.slot(&open.index);
        let range = match part.is_replaced_whole()? {
            true => None,
            false => lock(&open.progress).as_ref().and_then(|progress| progress.shard.range(slot)),
        };
        let old = range.map(|range| open.old.get_exactly(range, call)).transpose()?;
        let body = self.encoder.rewrite(part, old, call)?;
        let finished = {
            let mut progress = lock(&open.progress);
            // It is put back only if adding succeeds, so a shard that lacks a piece is never stored.
            let Some(mut taken) = progress.take() else { return Ok(()) };
            taken.add(part.number(), slot, body)?;
            *progress = Some(taken);
            progress.take_if(|progress| progress.next == open.part_count)
        };
        if let Some(Progress { mut replacement, shard, .. }) = finished {
            match shard.finish(&open.old, &mut replacement.draft, call)? {
                true => replacement.commit(call)?,
                false => replacement.delete(call)?,
            }
            call.count(1);
        }
        Ok(())
    }
}
