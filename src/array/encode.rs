//! The new bytes of one part of a write, from its old ones and the request.

use std::ops::Range;

use bytes::Bytes;

use super::stored::Stored;
use super::strings::StringSlice;
use crate::call::Call;
use crate::codec::Partial;
use crate::error::Result;
use crate::kernel::memory;
use crate::transfer::Part;

pub(super) struct Encoder<'a> {
    pub stored: &'a Stored,
    /// What the handles in the request stand for, if the array holds strings of varying length.
    pub strings: Option<StringSlice<'a>>,
}

impl Encoder<'_> {
    /// Both are encoded. It gives `None` for a part that is to be left out.
    pub fn rewrite(&self, part: &Part, old: Option<Bytes>, call: &Call) -> Result<Option<Bytes>> {
        let (stored, store) = (self.stored, &self.stored.store);
        let chain = &stored.chains[part.level()];
        let unsized_old =
            || old.clone().map(|old| stored.decode_unsized(part.level(), old, call)).transpose();
        let (new, is_fill) = match (part.chunk_size(), stored.varying.as_ref().zip(self.strings)) {
            (None, _) => match self.rewrite_shard(part, unsized_old()?, call)? {
                Some(shard) => (shard.into(), false),
                None => return Ok(None),
            },
            (Some(size), Some((varying, strings))) => {
                let mut handles = store.buffer(size as u64, call)?;
                varying.rewrite(part, unsized_old()?.as_deref(), strings, &mut handles, call)?
            }
            (Some(size), None) => {
                let mut chunk = store.buffer(size as u64, call)?;
                if let Some(old) = old.as_ref().filter(|_| chain.partial() == Partial::Blocks)
                    && let Some(new) = self.patch(part, old, &mut chunk, call)?
                {
                    return Ok(Some(new));
                }
                let mut chunk = chunk.prefaulted();
                if let Some(old) = &old {
                    let pool = store.pool();
                    pool.with_scratch(|scratch| {
                        chain.decode(old, None, &mut chunk, scratch, call)
                    })?;
                }
                let is_fill = part.write_chunk(&mut chunk, old.is_some())?;
                (chunk.freeze(), is_fill)
            }
        };
        if is_fill && !store.settings().store_fill {
            return Ok(None);
        }
        if chain.is_empty() {
            return Ok(Some(new));
        }
        let pool = store.pool();
        let encoded = pool
            .filled_by(|out| pool.with_scratch(|scratch| chain.encode(&new, out, scratch, call)))?;
        // What a read would refuse is not stored.
        call.check_size(encoded.len() as u64)?;
        Ok(Some(encoded.freeze()))
    }

    /// Encodes again only the blocks that the part changes, if that will do. `chunk` is working memory.
    fn patch(
        &self,
        part: &Part,
        old: &Bytes,
        chunk: &mut [u8],
        call: &Call,
    ) -> Result<Option<Bytes>> {
        let (chain, pool) = (&self.stored.chains[part.level()], self.stored.store.pool());
        let (old, item_size) = ((old, part.changed_bytes()?), self.stored.options().item_size);
        let change = |chunk: &mut [u8], span: Range<usize>| {
            part.write_chunk(chunk, true)?;
            // If the span repeats one item, only the rest can tell whether the chunk is all fill value.
            let span = &chunk[span];
            Ok(span.get(item_size..).is_some_and(|later| !span.starts_with(later)))
        };
        let mut is_patched = false;
        let new = pool.filled_by(|out| {
            is_patched =
                pool.with_scratch(|scratch| chain.patch(old, change, (chunk, out), scratch))?;
            Ok(())
        })?;
        is_patched.then(|| call.check_size(new.len() as u64).map(|_| new.freeze())).transpose()
    }

    /// Both are decoded.
    fn rewrite_shard(
        &self,
        part: &Part,
        old: Option<Bytes>,
        call: &Call,
    ) -> Result<Option<Vec<u8>>> {
        call.check_size(part.index()?.size as u64)?;
        let (shard, mut bodies) = (part.open(old.as_deref())?, Vec::new());
        let old = old.unwrap_or_default();
        for inner in shard.parts() {
            call.check()?;
            let inner = inner?;
            let range = if inner.is_replaced_whole()? { None } else { inner.stored_range() };
            let old = range.map(|range| old.slice(range.offset as usize..range.end() as usize));
            memory::push(&mut bodies, self.rewrite(&inner, old, call)?)?;
        }
        shard.join(&old, &bodies)
    }
}
