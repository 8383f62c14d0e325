//! One level's codecs, run in turn.

use std::mem;
use std::ops::Range;

use bytes::Bytes;

use super::builtin::{self, blame};
use super::encoded::Encoded;
use super::host::{Context, HostCodec, HostCodecs, cannot_encode};
use super::items::Items;
use super::stage::{Contexts, Decoded, Fault, Partial, Stage, append, at_least};
use crate::call::Call;
use crate::error::{Error, Result, error};
use crate::kernel::{Dims, memory};
use crate::transfer::Wanted;
use crate::zarr::Extension;

/// Working memory, which is kept from one chunk to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    contexts: Contexts,
    /// What the last codec gave, and what the next one gives.
    between: [Vec<u8>; 2],
}

impl Scratch {
    /// The bytes that it holds, roughly.
    pub fn size(&self) -> usize {
        self.contexts.size() + self.between.iter().map(Vec::capacity).sum::<usize>()
    }
}

struct Link {
    name: String,
    coder: Coder,
}

enum Coder {
    Builtin(Box<dyn Stage>),
    Host { host: HostCodec, configuration: String },
}

pub(crate) struct Chain {
    /// In the order of encoding.
    links: Vec<Link>,
    /// The number of links at the start that decoding can leave out.
    skipped: usize,
    /// The first reason why it cannot encode.
    fault: Option<Error>,
    max_buffer: usize,
}

impl Chain {
    /// The codecs are in the order of encoding, and the `items` enter the first.
    pub fn new<'a>(
        codecs: impl Iterator<Item = Extension<'a>>,
        is_v2: bool,
        mut items: Items,
        hosts: &HostCodecs,
        max_buffer: usize,
    ) -> Result<Self> {
        let mut chain = Self { links: Vec::new(), skipped: 0, fault: None, max_buffer };
        for codec in codecs {
            let (name, configuration) = (codec.name(), codec.configuration());
            let (coder, fault) = match hosts.get(name) {
                Some(host) => (
                    Coder::Host { host: host.clone(), configuration: configuration.into() },
                    (!host.codec.can_encode()).then(cannot_encode),
                ),
                None => {
                    let (stage, fault) = builtin::make(name, configuration, is_v2, &mut items)?;
                    (Coder::Builtin(stage), fault)
                }
            };
            chain.fault = chain.fault.or(fault.map(|fault| blame(name, fault)));
            if matches!(&coder, Coder::Builtin(stage) if stage.decodes_as_is()) {
                chain.skipped += usize::from(chain.skipped == chain.links.len());
            }
            memory::push(&mut chain.links, Link { name: name.into(), coder })?;
        }
        Ok(chain)
    }

    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    /// The buffers that it fills besides the decoded chunk: the encoded one, and up to two between codecs.
    pub fn buffer_count(&self) -> usize {
        self.links.len().min(3)
    }

    /// About the most working memory that its own codecs take for a chunk of this size.
    pub fn working_size(&self, size: u64, is_encoding: bool) -> u64 {
        let of = |link: &Link| match &link.coder {
            Coder::Builtin(stage) => stage.working_size(size, is_encoding),
            Coder::Host { .. } => 0,
        };
        self.links.iter().map(of).fold(0, u64::saturating_add)
    }

    pub fn has_host(&self) -> bool {
        self.links.iter().any(|link| matches!(link.coder, Coder::Host { .. }))
    }

    pub fn is_thread_safe(&self) -> bool {
        self.links.iter().all(|link| match &link.coder {
            Coder::Builtin(_) => true,
            Coder::Host { host, .. } => host.is_thread_safe,
        })
    }

    /// Refuses a chain that cannot encode, or whose options for encoding are bad.
    pub fn check_encodable(&self) -> Result<()> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    fn decoders(&self) -> &[Link] {
        &self.links[self.skipped..]
    }

    pub fn partial(&self) -> Partial {
        match self.decoders() {
            [Link { coder: Coder::Builtin(stage), .. }] => stage.partial(),
            _ => Partial::No,
        }
    }

    /// Fills `out`, which has the decoded size. With `wanted`, only those bytes of it need be right.
    pub fn decode(
        &self,
        encoded: &dyn Encoded,
        wanted: Option<&Wanted>,
        out: &mut [u8],
        scratch: &mut Scratch,
        call: &Call,
    ) -> Result<()> {
        let (size, Scratch { contexts, between }) = (out.len(), scratch);
        if let ([only @ Link { coder: Coder::Builtin(stage), .. }], Some(wanted)) =
            (self.decoders(), wanted)
        {
            return only.filled(stage.decode_part(encoded, wanted, out, contexts), size);
        }
        let stored = encoded.get(0..encoded.size())?;
        let Some((first, others)) = self.decoders().split_first() else {
            return check_size(stored.len(), size).map(|()| out.copy_from_slice(&stored));
        };
        let run = Run { max_buffer: self.max_buffer, call };
        let input = run.decode(others, &stored, first.encoded_size(size), between, contexts)?;
        match &first.coder {
            Coder::Builtin(stage) => first.filled(stage.decode(input, out, contexts), size),
            Coder::Host { host, configuration } => {
                let decoded = host.codec.decode(input, &run.context(configuration, Some(size)));
                let decoded = decoded.map_err(|error| blame(&first.name, error))?;
                first.filled(Ok(decoded.len()), size).map(|()| out.copy_from_slice(&decoded))
            }
        }
    }

    /// Decodes what has no known size, such as strings or a compressed shard.
    pub fn decode_unsized(
        &self,
        encoded: &[u8],
        scratch: &mut Scratch,
        call: &Call,
    ) -> Result<Vec<u8>> {
        let (run, Scratch { contexts, between }) =
            (Run { max_buffer: self.max_buffer, call }, scratch);
        let (first, others) = (self.links.first(), self.links.get(1..).unwrap_or_default());
        let (input, mut out) = (run.decode(others, encoded, None, between, contexts)?, Vec::new());
        match first {
            Some(first) => {
                let size = run.decode_one(first, input, None, &mut out, contexts)?;
                out.truncate(size);
            }
            None => append(&mut out, input)?,
        }
        Ok(out)
    }

    /// Replaces the contents of `out`.
    pub fn encode(
        &self,
        decoded: &[u8],
        out: &mut Vec<u8>,
        scratch: &mut Scratch,
        call: &Call,
    ) -> Result<()> {
        self.check_encodable()?;
        let (run, Scratch { contexts, between: [last, next] }) =
            (Run { max_buffer: self.max_buffer, call }, scratch);
        out.clear();
        let Some((outermost, others)) = self.links.split_last() else {
            return append(out, decoded);
        };
        let mut input = decoded;
        for link in others {
            run.encode_one(link, input, next, contexts)?;
            run.check_limit(next.len())?;
            mem::swap(last, next);
            input = last;
        }
        run.encode_one(outermost, input, out, contexts)
    }

    /// Replaces the contents of `out` with the `old` encoded chunk, in which `change` has set the
    /// `changed` bytes. Only a span about them is decoded in `chunk`, and `change` is told which. It
    /// gives `false` if the codec cannot keep the rest as it is stored, or if `change` does.
    pub fn patch(
        &self,
        (old, changed): (&Bytes, Range<usize>),
        change: impl FnOnce(&mut [u8], Range<usize>) -> Result<bool>,
        (chunk, out): (&mut [u8], &mut Vec<u8>),
        Scratch { contexts, .. }: &mut Scratch,
    ) -> Result<bool> {
        let [only @ Link { coder: Coder::Builtin(stage), .. }] = &self.links[..] else {
            return Ok(false);
        };
        let Some(span) = stage.patched_span(old, changed) else { return Ok(false) };
        let (size, wanted) = (chunk.len(), Wanted::all(span.clone()));
        only.filled(stage.decode_part(old, &wanted, chunk, contexts), size)?;
        out.clear();
        let blamed = |error| blame(&only.name, error);
        Ok(change(chunk, span.clone())?
            && stage.patch((old, span), chunk, out, contexts).map_err(blamed)?)
    }
}

impl Link {
    fn encoded_size(&self, decoded_size: usize) -> Option<usize> {
        match &self.coder {
            Coder::Builtin(stage) => stage.encoded_size(decoded_size),
            Coder::Host { .. } => None,
        }
    }

    /// Checks that the codec gave `size` bytes.
    fn filled(&self, decoded: Decoded, size: usize) -> Result<()> {
        let outcome = match decoded {
            Ok(found) => check_size(found, size),
            Err(Fault::NoRoom) => {
                Err(error!(Parse, "the chunk is too long: it has more than {size} bytes"))
            }
            Err(Fault::Own(error)) => Err(error),
            Err(Fault::Fetch(error)) => return Err(error),
        };
        outcome.map_err(|error| blame(&self.name, error))
    }
}

fn check_size(found: usize, size: usize) -> Result<()> {
    if found != size {
        let fault = if found < size { "truncated" } else { "too long" };
        return Err(error!(Parse, "the chunk is {fault}: it has {found} bytes, not {size}"));
    }
    Ok(())
}

/// Runs codecs whose results go to buffers of our own.
struct Run<'a> {
    max_buffer: usize,
    call: &'a Call,
}

impl Run<'_> {
    fn context<'a>(&'a self, configuration: &'a str, decoded_size: Option<usize>) -> Context<'a> {
        Context { configuration, decoded_size, max_size: self.max_buffer, call: self.call }
    }

    fn check_limit(&self, size: usize) -> Result<()> {
        if size > self.max_buffer {
            let (found, limit) = (size as u64, self.max_buffer as u64);
            return Err(Error::limit("the size of a codec's result", found, limit));
        }
        Ok(())
    }

    /// Undoes some links, the last first. `size` is that of the result.
    fn decode<'a>(
        &self,
        links: &[Link],
        encoded: &'a [u8],
        mut size: Option<usize>,
        [last, next]: &'a mut [Vec<u8>; 2],
        contexts: &mut Contexts,
    ) -> Result<&'a [u8]> {
        let mut sizes = Dims::new();
        memory::grow_small(&mut sizes, links.len())?;
        for link in links {
            sizes.push(size);
            size = size.and_then(|size| link.encoded_size(size));
        }
        let mut length = None;
        for (link, size) in links.iter().zip(sizes).rev() {
            let input = length.map_or(encoded, |length| &last[..length]);
            length = Some(self.decode_one(link, input, size, next, contexts)?);
            mem::swap(last, next);
        }
        Ok(length.map_or(encoded, |length| &last[..length]))
    }

    /// Decodes into the start of `out`, and gives the number of bytes.
    fn decode_one(
        &self,
        link: &Link,
        encoded: &[u8],
        size: Option<usize>,
        out: &mut Vec<u8>,
        contexts: &mut Contexts,
    ) -> Result<usize> {
        self.check_limit(size.unwrap_or(0))?;
        match (&link.coder, size) {
            (Coder::Host { host, configuration }, _) => {
                let decoded = host.codec.decode(encoded, &self.context(configuration, size));
                *out = decoded.map_err(|error| blame(&link.name, error))?;
                self.check_limit(out.len())?;
                link.filled(Ok(out.len()), size.unwrap_or(out.len())).map(|()| out.len())
            }
            (Coder::Builtin(stage), Some(size)) => {
                link.filled(stage.decode(encoded, at_least(out, size)?, contexts), size)?;
                Ok(size)
            }
            (Coder::Builtin(stage), None) => {
                // A size that the bytes state is believed only so far, until they prove to need more.
                let credible = encoded.len().saturating_mul(256).max(1 << 24);
                let likely = stage.likely_size(encoded);
                let mut room = likely.min(credible).max(out.len()).min(self.max_buffer);
                loop {
                    match stage.decode(encoded, at_least(out, room)?, contexts) {
                        Ok(size) => return Ok(size),
                        Err(Fault::NoRoom) => {
                            self.check_limit(likely.max(room.saturating_add(1)))?
                        }
                        Err(Fault::Own(error) | Fault::Fetch(error)) => {
                            return Err(blame(&link.name, error));
                        }
                    }
                    self.call.check()?;
                    let most = if room < likely { likely } else { self.max_buffer };
                    room = room.saturating_mul(4).max(1 << 12).min(most);
                }
            }
        }
    }

    fn encode_one(
        &self,
        link: &Link,
        decoded: &[u8],
        out: &mut Vec<u8>,
        contexts: &mut Contexts,
    ) -> Result<()> {
        out.clear();
        let outcome = match &link.coder {
            Coder::Builtin(stage) => stage.encode(decoded, out, contexts),
            Coder::Host { host, configuration } => {
                let context = self.context(configuration, Some(decoded.len()));
                host.codec.encode(decoded, &context).map(|encoded| *out = encoded)
            }
        };
        outcome.map_err(|error| blame(&link.name, error))
    }
}
