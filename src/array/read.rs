//! The read loop: it takes the steps of a transfer, and fetches what they ask for. A chunk's decoding
//! is in [`super::decode`].

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;

use super::crew::{Staffing, Work, Worker};
use super::decode::{Decoder, Window};
use super::stored::Stored;
use super::vlen::Heap;
use crate::call::{Call, lock};
use crate::error::{Result, error};
use crate::kernel::memory::{self, write};
use crate::store::{Access, Cached, Found, Object};
use crate::transfer::{Fetch, Step, Steps};

/// How an object is read again each time that it turns out to have changed. The last way cannot fail so.
const RETRIES: [Access; 3] = [Access::Fresh, Access::Fresh, Access::AtOnce];

impl Stored {
    /// Takes all the steps of a read. Strings go to the `heap`.
    pub(super) fn read(&self, mut steps: Steps, heap: Option<&Heap>, call: &Call) -> Result<()> {
        let (request_size, chunk_size) = steps.sizes();
        let attempt = |steps: Steps, access: Access, object_size: u64| -> Result<Vec<i64>> {
            let changed = Mutex::default();
            let reading = Reading {
                stored: self,
                heap,
                access,
                chunk_size,
                object_size,
                changed: &changed,
                steps: std::marker::PhantomData,
            };
            Worker::new(&reading, call).share(steps, &None)?;
            Ok(std::mem::take(&mut *lock(&changed)))
        };
        let count = steps.count_left();
        let outcome = call.counting(count, || {
            let object_size = if count > 1 { request_size / count } else { request_size };
            // A copy reads each chunk once, and has a bound on its memory.
            let access = if call.is_counted() { Access::Cached } else { Access::Fresh };
            for object in attempt(steps.again(), access, object_size)? {
                for access in RETRIES {
                    if attempt(steps.again().only(object), access, object_size)?.is_empty() {
                        break;
                    }
                }
            }
            Ok(())
        });
        self.store.pool().trim();
        outcome
    }
}

/// One attempt at some objects.
struct Reading<'a, 'r> {
    stored: &'a Stored,
    heap: Option<&'a Heap>,
    access: Access,
    /// The bytes of a decoded chunk, and those that the request wants of an object on average.
    chunk_size: u64,
    object_size: u64,
    /// The numbers of the objects that changed while they were read.
    changed: &'a Mutex<Vec<i64>>,
    steps: std::marker::PhantomData<Steps<'r>>,
}

/// An object with steps that are not finished.
struct Unfinished<'a> {
    object: Object<'a>,
    number: i64,
    step_count: AtomicU64,
}

/// What a list of steps after the first is about.
#[derive(Clone)]
struct Within<'a> {
    unfinished: Arc<Unfinished<'a>>,
    /// Fetched or decoded bytes that the list's decodes may lie in.
    window: Option<Window>,
    /// The number of steps in the list.
    count: u64,
}

/// Steps that follow from one, and the bytes that go with them.
type Next<'r> = (Steps<'r>, Option<Window>);

impl<'a, 'r> Work for Reading<'a, 'r> {
    type Item = Step<'r>;
    type Items = Steps<'r>;
    type Context = Option<Within<'a>>;

    fn run(&self, step: Step<'r>, within: &Self::Context, worker: Worker<Self>) -> Result<()> {
        let opened;
        let (unfinished, window) = match (within, &step) {
            (Some(within), _) => (&within.unfinished, within.window.as_ref()),
            (None, Step::Fetch(first)) => {
                let (store, key) = (&self.stored.store, self.stored.key(first.key()));
                let object = Object::new(store, key, self.access, worker.call)?;
                opened =
                    Arc::new(Unfinished { object, number: step.object(), step_count: 1.into() });
                (&opened, None)
            }
            (None, Step::Decode(_)) => unreachable!("an object's first step is a fetch"),
        };
        let (object, call) = (&unfinished.object, worker.call);
        let next =
            if object.has_changed() { Ok(None) } else { self.take(step, object, window, call) };
        if let Some((steps, window)) = self.unless_changed(next, object, call)?.flatten() {
            let count = steps.count_left();
            unfinished.step_count.fetch_add(count, Ordering::Relaxed);
            worker.share(steps, &Some(Within { unfinished: unfinished.clone(), window, count }))?;
        }
        if unfinished.step_count.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.unless_changed(object.confirm(call), object, call)?;
            match object.has_changed() {
                true => memory::push(&mut lock(self.changed), unfinished.number)?,
                false => call.count(1),
            }
        }
        Ok(())
    }

    fn cost(&self, within: &Self::Context) -> Duration {
        let (stored, latency) = (self.stored, self.stored.store.profile().latency);
        let bytes = within.as_ref().map_or(self.object_size, |list| self.object_size / list.count);
        let has_codecs = stored.layout.has_codecs(stored.layout.shard_levels());
        let is_warm = stored.is_warm.load(Ordering::Relaxed);
        let computing = match has_codecs {
            true if is_warm => Duration::from_nanos(bytes / 8),
            true => stored.time_for(bytes.max(self.chunk_size)),
            false => stored.time_for(bytes),
        };
        let fetches = within.as_ref().is_none_or(|list| list.window.is_none() && !is_warm);
        if fetches { computing.saturating_add(latency) } else { computing }
    }

    fn staffing(&self) -> Staffing {
        self.stored.staffing(self.stored.store.profile().requests)
    }
}

impl<'r> Reading<'_, 'r> {
    /// Drops an error that came of a change to the object, which is then read again.
    fn unless_changed<T>(
        &self,
        outcome: Result<T>,
        object: &Object,
        call: &Call,
    ) -> Result<Option<T>> {
        let Err(error) = outcome else { return outcome.map(Some) };
        // The fault may have been in what was cached. Any failure of this look adds nothing to the first.
        let _ = object.confirm(call);
        match object.has_changed() && self.access != Access::AtOnce {
            true => Ok(None),
            false => Err(self.stored.blame(object.key(), error)),
        }
    }

    fn take(
        &self,
        step: Step<'r>,
        object: &Object,
        window: Option<&Window>,
        call: &Call,
    ) -> Result<Option<Next<'r>>> {
        let decoder = Decoder { stored: self.stored, heap: self.heap, object, call };
        let next = match step {
            Step::Decode(decode) => decoder.decode(decode, window)?,
            Step::Fetch(fetch) => {
                object.size().map(|size| fetch.range_in(size)).transpose()?;
                match fetch.into_decodes()? {
                    Ok(mut decodes) => {
                        let window = decoder.fetch_together(decodes.again())?;
                        Some((decodes, window))
                    }
                    Err(fetch) => Some(self.fetch(fetch, object, call)?),
                }
            }
        };
        Ok(next.filter(|(steps, _)| steps.count_left() > 0))
    }

    /// Fetches an index, a whole shard, or cells that are not encoded.
    fn fetch(&self, mut fetch: Fetch<'r>, object: &Object, call: &Call) -> Result<Next<'r>> {
        // The size of an object that was not known before shows damage that the range does not.
        let (range, was_checked) = (fetch.range(), object.size().is_some());
        let check_size = |fetch: &Fetch| match object.size().filter(|_| !was_checked) {
            Some(size) => fetch.range_in(size).map(drop),
            None => Ok(()),
        };
        if let Some(place) = fetch.direct() {
            let needed = place.len() as u64;
            let Some(found) = object.get_into(range, place, call)? else {
                return Ok((fetch.absent()?, None));
            };
            check_size(&fetch)?;
            if found != needed {
                return Err(error!(Parse, "a fetch gave {found} bytes, not {needed}"));
            }
            return Ok((fetch.finish_direct()?, None));
        }
        range.size().map(|size| call.check_size(size)).transpose()?;
        let index = fetch.is_index().then(|| Cached::Index(range.clone()));
        if let Some(Found::Bytes(bytes)) = index.as_ref().map(|index| object.cached(index)) {
            return Ok((fetch.finish_with(&bytes)?, None));
        }
        let Some(bytes) = object.get(range, call)? else { return Ok((fetch.absent()?, None)) };
        check_size(&fetch)?;
        let steps = fetch.finish_with(&bytes)?;
        match index {
            None => return Ok((steps, Some(Window::given(bytes)))),
            // A copy holds no more than its own bytes.
            Some(index) if !object.is_held() && object.is_cacheable() => {
                let copy = Bytes::from(write::collect(bytes.iter().copied())?);
                object.remember(index, Some(copy), bytes.len());
            }
            Some(_) => {}
        }
        Ok((steps, None))
    }
}
