//! One decode of a read: from the cache, from bytes at hand, or from just those that its codec asks for.
//!
//! The first read of part of a chunk decodes only that part, and leaves a note in the cache. A second
//! one finds the note, decodes it all and keeps it. A chunk that is read whole passes the cache by.

use std::ops::Range;
use std::sync::atomic::Ordering;

use bytes::Bytes;

use super::stored::Stored;
use super::vlen::Heap;
use crate::call::Call;
use crate::codec::{Chain, Encoded, Partial};
use crate::error::Result;
use crate::store::{Cached, Found, Object};
use crate::transfer::{Decode, FetchRange, Step, Steps};

/// Bytes in which the ranges of decodes may lie.
#[derive(Clone)]
pub(super) struct Window {
    offset: u64,
    bytes: Bytes,
}

impl Window {
    /// The bytes that a step was finished with. The decodes that follow count from their start.
    pub fn given(bytes: Bytes) -> Self {
        Self { offset: 0, bytes }
    }

    fn cut(&self, range: &Range<u64>) -> Option<Bytes> {
        let (start, end) = (range.start.checked_sub(self.offset)?, range.end - self.offset);
        (end <= self.bytes.len() as u64).then(|| self.bytes.slice(start as usize..end as usize))
    }
}

/// An encoded chunk, of which some or all may not have been fetched.
struct StoredChunk<'a> {
    decoder: &'a Decoder<'a>,
    /// In the object.
    range: Range<u64>,
    /// Its first bytes.
    head: Bytes,
}

impl Encoded for StoredChunk<'_> {
    fn size(&self) -> usize {
        (self.range.end - self.range.start) as usize
    }

    fn get(&self, range: Range<usize>) -> Result<Bytes> {
        if range.end <= self.head.len() {
            return Ok(self.head.slice(range));
        }
        let (Decoder { object, call, .. }, start) = (self.decoder, self.range.start);
        call.check()?;
        object.get_exactly(start + range.start as u64..start + range.end as u64, call)
    }

    fn max_gap(&self) -> usize {
        let is_at_hand = self.head.len() == self.size() || self.decoder.object.is_held();
        if is_at_hand { 0 } else { self.decoder.max_gap().clamp(1, 1 << 30) as usize }
    }
}

pub(super) struct Decoder<'a> {
    pub stored: &'a Stored,
    pub heap: Option<&'a Heap>,
    pub object: &'a Object<'a>,
    pub call: &'a Call,
}

impl Decoder<'_> {
    /// Fetches in one request those of some neighbouring chunks that are neither cached nor fetched in part.
    pub fn fetch_together(&self, decodes: Steps) -> Result<Option<Window>> {
        if decodes.count_left() < 2 {
            return Ok(None);
        }
        let (mut start, mut end) = (u64::MAX, 0);
        for step in decodes {
            let Step::Decode(decode) = step? else { continue };
            let FetchRange::Range(range) = decode.range() else { continue };
            let is_spared = match decode.is_covered()? {
                true => false,
                false => match self.object.cached(&self.cached(&decode)) {
                    Found::Bytes(_) => true,
                    Found::Noted => false,
                    Found::Nothing => self.pays_to_fetch_in_part(&decode)?,
                },
            };
            if !is_spared {
                (start, end) = (start.min(range.start), end.max(range.end));
            }
        }
        let fetch = || self.object.get_exactly(start..end, self.call);
        Ok((start < end).then(fetch).transpose()?.map(|bytes| Window { offset: start, bytes }))
    }

    /// Gives the steps that follow, if it was a shard that was decoded.
    pub fn decode<'r>(
        &self,
        decode: Decode<'r>,
        window: Option<&Window>,
    ) -> Result<Option<(Steps<'r>, Option<Window>)>> {
        if decode.level() == self.stored.layout.shard_levels() {
            return self.decode_chunk(decode, window).map(|()| None);
        }
        let Some(shard) = self.open(&decode, window, false)? else {
            return decode.absent().map(|()| None);
        };
        let shard = self.decode_unsized(&decode, &shard)?;
        Ok(Some((decode.finish_with(&shard)?, Some(Window::given(shard)))))
    }

    fn decode_chunk(&self, mut decode: Decode, window: Option<&Window>) -> Result<()> {
        let (store, call, is_covered) = (&self.stored.store, self.call, decode.is_covered()?);
        let part = (!is_covered && store.settings().cache_size > 0).then(|| self.cached(&decode));
        let found = part.as_ref().map_or(Found::Nothing, |part| self.object.cached(part));
        self.note_warmth(matches!(found, Found::Bytes(_)));
        if let Found::Bytes(chunk) = found {
            return self.deliver(decode, &chunk);
        }
        let (chain, is_kept) = (self.chain(&decode), matches!(found, Found::Noted));
        let is_partial = !is_covered && !is_kept && self.decodes_in_part(&decode);
        let is_lazy = store.is_folder() || is_partial && self.pays_to_fetch_in_part(&decode)?;
        let Some(encoded) = self.open(&decode, window, is_lazy)? else { return decode.absent() };
        let wanted = is_partial.then(|| decode.wanted(chain.partial() == Partial::Blocks));
        let wanted = wanted.transpose()?;
        let decode_to = |out: &mut [u8]| {
            let wanted = wanted.as_ref();
            store.pool().with_scratch(|scratch| chain.decode(&encoded, wanted, out, scratch, call))
        };
        let (chunk, size) = if self.heap.is_some() {
            let chunk = self.decode_unsized(&decode, &encoded)?;
            (chunk.clone(), chunk.len())
        } else if let Some(place) = decode.place() {
            decode_to(place)?;
            return decode.finish_direct().map(drop);
        } else {
            let chunk = store.buffer(decode.decoded_size().unwrap_or(0) as u64, call)?;
            let mut chunk = if is_partial { chunk } else { chunk.prefaulted() };
            decode_to(&mut chunk)?;
            let size = if is_kept { chunk.capacity() } else { chunk.len() };
            (chunk.freeze(), size)
        };
        self.deliver(decode, &chunk)?;
        if let Some(part) = part {
            self.object.remember(part, is_kept.then_some(chunk), size);
        }
        Ok(())
    }

    fn deliver(&self, decode: Decode, chunk: &Bytes) -> Result<()> {
        let Some(heap) = self.heap else { return decode.finish_with(chunk).map(drop) };
        let size = decode.decoded_size().unwrap_or(0) as u64;
        let mut handles = self.stored.store.buffer(size, self.call)?;
        let wanted = (!decode.is_covered()?).then(|| decode.wanted(true)).transpose()?;
        heap.add(chunk, wanted.as_ref(), &mut handles)?;
        decode.finish_with(&handles).map(drop)
    }

    fn decode_unsized(&self, decode: &Decode, encoded: &StoredChunk) -> Result<Bytes> {
        self.stored.decode_unsized(decode.level(), encoded.get(0..encoded.size())?, self.call)
    }

    /// Finds the encoded bytes, or gives `None` if the object is not stored. With `is_lazy` it fetches
    /// no more than it takes to know their size.
    fn open(
        &self,
        decode: &Decode,
        window: Option<&Window>,
        is_lazy: bool,
    ) -> Result<Option<StoredChunk<'_>>> {
        let (object, call) = (self.object, self.call);
        let (range, head) = match decode.range() {
            FetchRange::Range(range) => match window.and_then(|window| window.cut(&range)) {
                Some(bytes) => (range, bytes),
                None if is_lazy => (range, Bytes::new()),
                None => (range.clone(), object.get_exactly(range, call)?),
            },
            _ => {
                let first = FetchRange::Range(0..self.max_gap().clamp(1 << 10, 1 << 20));
                let head = if is_lazy { object.get(first, call)? } else { None };
                match (head, object.size()) {
                    (None, _) if is_lazy => return Ok(None),
                    (Some(head), Some(size)) => (0..size, head),
                    _ => match object.get(FetchRange::Whole, call)? {
                        Some(all) => (0..all.len() as u64, all),
                        None => return Ok(None),
                    },
                }
            }
        };
        call.check_size(range.end - range.start)?;
        Ok(Some(StoredChunk { decoder: self, range, head }))
    }

    fn chain(&self, decode: &Decode) -> &Chain {
        &self.stored.chains[decode.level()]
    }

    fn cached(&self, decode: &Decode) -> Cached {
        Cached::Chunk { array: self.stored.number, chunk: decode.chunk() }
    }

    fn max_gap(&self) -> u64 {
        self.stored.options().max_gap as u64
    }

    fn decodes_in_part(&self, decode: &Decode) -> bool {
        // Of a small chunk there is little to spare, and decoding it all finds any damage.
        let is_large = decode.decoded_size().is_some_and(|size| size > 8 << 10);
        is_large && self.heap.is_none() && self.chain(decode).partial() != Partial::No
    }

    /// Whether the bytes that are sure to be spared are well worth a further request. A chunk whose stored
    /// size is not known yet is taken to compress to half.
    fn pays_to_fetch_in_part(&self, decode: &Decode) -> Result<bool> {
        let (decoded, worth) = (decode.decoded_size().unwrap_or(0), 4.0 * self.max_gap() as f64);
        let stored = decode.range().size().unwrap_or(decoded as u64 / 2) as f64;
        if stored <= worth || !self.decodes_in_part(decode) {
            return Ok(false);
        }
        let span = decode.wanted(false)?.span();
        let needed =
            if self.chain(decode).partial() == Partial::Blocks { span.len() } else { span.end };
        Ok(stored * (1.0 - needed as f64 / decoded as f64) > worth)
    }

    fn note_warmth(&self, is_warm: bool) {
        // Only a change is stored, so that threads do not fight over the cache line.
        if self.stored.is_warm.load(Ordering::Relaxed) != is_warm {
            self.stored.is_warm.store(is_warm, Ordering::Relaxed);
        }
    }
}

impl Stored {
    /// Undoes a level's codecs where the decoded size is not known: for a shard, or for strings.
    pub(super) fn decode_unsized(&self, level: usize, bytes: Bytes, call: &Call) -> Result<Bytes> {
        let chain = &self.chains[level];
        if chain.is_empty() {
            return Ok(bytes);
        }
        let pool = self.store.pool();
        pool.with_scratch(|scratch| chain.decode_unsized(&bytes, scratch, call)).map(Bytes::from)
    }
}
