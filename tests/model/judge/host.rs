//! A host of transfers over files in memory, which takes its steps in any order and any manner.

use zarrplan::Result;
use zarrplan::transfer::{Decode, Fetch, FetchRange, Part, Read, Step, Steps, Write};

use crate::oracle::random::Dice;
use crate::oracle::store::{Files, pack, unpack};

#[derive(Default)]
pub struct Host {
    pub files: Files,
    /// The key of each fetch, and the bytes that it got unless they were an index.
    pub fetches: Vec<(String, usize)>,
    /// The level of each decode.
    pub decodes: Vec<usize>,
    pub puts: Vec<String>,
}

impl Host {
    pub fn new(files: Files) -> Self {
        Self { files, ..Self::default() }
    }

    pub fn read(&mut self, read: &Read, request: &mut [u8], dice: &mut impl Dice) -> Result<()> {
        let mut steps = read.start(request)?.collect::<Result<Vec<_>>>()?;
        while !steps.is_empty() {
            let next = match steps.swap_remove(dice.below(steps.len())) {
                Step::Fetch(fetch) => self.fetch(fetch, dice)?,
                Step::Decode(decode) => self.decode(decode, dice)?,
            };
            steps.extend(next.collect::<Result<Vec<_>>>()?);
        }
        Ok(())
    }

    fn fetch<'r>(&mut self, mut fetch: Fetch<'r>, dice: &mut impl Dice) -> Result<Steps<'r>> {
        let key = fetch.key();
        assert_eq!(fetch.write_key(&mut [0; 64])?, key);
        let Some(object) = self.files.get(&key) else {
            self.fetches.push((key, 0));
            return fetch.absent();
        };
        let size = object.len() as u64;
        let range = match fetch.range() {
            _ if dice.one_in(2) => fetch.range_in(size)?,
            FetchRange::Whole => 0..size,
            FetchRange::Suffix(length) => size.saturating_sub(length)..size,
            FetchRange::Range(range) => {
                assert!(!range.is_empty());
                range.start.min(size)..range.end.min(size)
            }
        };
        let bytes = object[range.start as usize..range.end as usize].to_vec();
        self.fetches.push((key, if fetch.is_index() { 0 } else { bytes.len() }));
        match fetch.direct().filter(|place| place.len() == bytes.len() && dice.one_in(2)) {
            Some(place) => place.copy_from_slice(&bytes),
            None => return fetch.finish(bytes),
        }
        fetch.finish_direct()
    }

    fn decode<'r>(&mut self, mut decode: Decode<'r>, dice: &mut impl Dice) -> Result<Steps<'r>> {
        assert!(decode.codecs().map(|codec| codec.name()).eq(["pack"]));
        self.decodes.push(decode.level());
        let bytes = unpack(decode.bytes());
        match decode.direct().filter(|(_, place)| place.len() == bytes.len() && dice.one_in(2)) {
            Some((_, place)) => place.copy_from_slice(&bytes),
            None => return decode.finish(bytes),
        }
        decode.finish_direct()
    }

    pub fn write(&mut self, write: &Write, request: &[u8]) -> Result<()> {
        for part in write.start(request)? {
            let (part, mut old) = (part?, None);
            if part.needs_old() {
                old = self.files.get(&part.key()).cloned();
                self.fetches.push((part.key(), old.as_ref().map_or(0, Vec::len)));
            }
            match self.rewrite(&part, old.as_deref())? {
                Some(new) => self.files.insert(part.key(), new),
                None => self.files.remove(&part.key()),
            };
            self.puts.push(part.key());
        }
        Ok(())
    }

    fn rewrite(&mut self, part: &Part, old: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        let is_packed = part.codecs().len() > 0;
        self.decodes.extend(old.filter(|_| is_packed).map(|_| part.level()));
        let old = old.map(|old| if is_packed { unpack(old) } else { old.to_vec() });
        let new = match part.chunk_size() {
            Some(size) if old.is_none() => {
                let mut chunk = vec![0xa5; size];
                (!part.write_chunk(&mut chunk, false)?).then_some(chunk)
            }
            Some(_) => part.new_chunk(old)?,
            None => {
                let (shard, old) = (part.open(old.as_deref())?, old.unwrap_or_default());
                let bodies = shard.parts().map(|inner| {
                    let inner = inner?;
                    let old = inner.old_range().map(|at| &old[at.start as usize..at.end as usize]);
                    self.rewrite(&inner, old)
                });
                shard.join(&old, &bodies.collect::<Result<Vec<_>>>()?)?
            }
        };
        Ok(new.map(|new| if is_packed { pack(&new) } else { new }))
    }
}
