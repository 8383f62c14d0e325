//! What a response says of an object. Nothing in it is trusted to be what was asked for.

use std::io::{self, Read};
use std::ops::Range;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use ureq::Body;
use ureq::http::{HeaderMap, Response};

use super::client::{Failure, Fault};
use crate::call::Call;
use crate::codec::{Chain, HostCodecs, Items, Scratch};
use crate::error::error;
use crate::kernel::memory;
use crate::store::Piece;
use crate::store::backend::{Stamp, Version};
use crate::store::object::clip;
use crate::text::excerpt;
use crate::transfer::FetchRange;
use crate::zarr::Extension;

/// So much of a body is read rather than dropped, to save the connection or a further request.
const WORTH_READING: u64 = 256 << 10;

pub(super) enum Answer {
    Bytes(Piece),
    Absent,
    /// The server did not give the range, and may give another or the whole object.
    RangeRefused,
}

/// Reads the response to a request for `range`.
pub(super) fn read(
    response: Response<Body>,
    range: &FetchRange,
    ignores_ranges: bool,
    call: &Call,
) -> Result<Answer, Fault> {
    let (head, mut body) = response.into_parts();
    let (status, headers) = (head.status, &head.headers);
    let refusal = || format!("the server answered {status}");
    let answer = match status.as_u16() {
        200 => {
            // Azure has ranges but no suffixes, and sends all of an object instead.
            let is_avoidable = matches!(range, FetchRange::Suffix(size)
                if body.content_length() > Some(size.saturating_add(WORTH_READING)));
            if is_avoidable && !ignores_ranges && text(headers, "accept-ranges") == Some("bytes") {
                return Ok(Answer::RangeRefused);
            }
            // A few servers give a range with this status.
            return match headers.contains_key("content-range") {
                true => read_part(headers, body, range, call),
                false => read_whole(headers, body, call),
            };
        }
        206 => return read_part(headers, body, range, call),
        404 => Ok(Answer::Absent),
        400 | 416 | 501 if *range != FetchRange::Whole => Ok(Answer::RangeRefused),
        408 | 429 | 500 | 502.. => {
            Err(Fault::Judged(Failure::Passing { cause: refusal(), pause: retry_after(headers) }))
        }
        _ => Err(crate::Error::io(refusal()).into()),
    };
    // The status holds even if its explanation is cut short.
    let _ = io::copy(&mut body.as_reader().take(WORTH_READING), &mut io::sink());
    answer
}

fn read_whole(headers: &HeaderMap, body: Body, call: &Call) -> Result<Answer, Fault> {
    let (codecs, size) = (encoding(headers, call)?, body.content_length());
    let mut bytes = receive(body, size, call)?;
    if !codecs.is_empty() {
        let decoded = codecs.decode_unsized(&bytes, &mut Scratch::default(), call);
        bytes = decoded.map_err(|error| error.at("its Content-Encoding"))?;
    }
    let stamp = stamp(headers, Some(bytes.len() as u64));
    Ok(Answer::Bytes(Piece { bytes: bytes.into(), is_whole: true, stamp }))
}

fn read_part(
    headers: &HeaderMap,
    body: Body,
    range: &FetchRange,
    call: &Call,
) -> Result<Answer, Fault> {
    let Some((given, size)) = text(headers, "content-range").and_then(content_range) else {
        return Ok(Answer::RangeRefused);
    };
    let count = given.end - given.start;
    let wanted = match (range, size) {
        (_, Some(size)) => clip(range, size),
        (FetchRange::Range(range), None) => range.clone(),
        (_, None) => return Ok(Answer::RangeRefused),
    };
    if body.content_length().is_some_and(|length| length != count) {
        return Ok(Answer::RangeRefused);
    }
    let is_whole = size == Some(count);
    let is_plain = encoding(headers, call)?.is_empty();
    if is_whole && !is_plain {
        return read_whole(headers, body, call);
    }
    if !is_plain || wanted.start < given.start || given.end < wanted.end {
        return Ok(Answer::RangeRefused);
    }
    let mut bytes = Bytes::from(receive(body, Some(count), call)?);
    if !is_whole {
        bytes =
            bytes.slice((wanted.start - given.start) as usize..(wanted.end - given.start) as usize);
    }
    Ok(Answer::Bytes(Piece { bytes, is_whole, stamp: stamp(headers, size) }))
}

/// Reads all of a body, which must have the `size` if one is known.
fn receive(mut body: Body, size: Option<u64>, call: &Call) -> Result<Vec<u8>, Fault> {
    // With a byte to spare, the end is read too, which frees the connection.
    let room = size.map_or(Ok(16 << 10), |size| call.check_size(size))?;
    let (mut bytes, mut filled) = (memory::zeroed::<u8>(room.saturating_add(1))?, 0);
    memory::prefault(bytes.as_ptr(), room.min(16 << 20));
    let mut reader = body.as_reader();
    loop {
        match reader.read(&mut bytes[filled..]).map_err(|cause| Fault::Client(cause.into()))? {
            0 => break,
            count => filled = call.check_size((filled + count) as u64)?,
        }
        if filled == bytes.len() {
            if size.is_some() {
                break;
            }
            memory::grow(&mut bytes, filled)?;
            bytes.resize(2 * filled, 0);
        }
    }
    if let Some(size) = size.filter(|&size| size != filled as u64) {
        let cause = format!("the server's answer does not have the {size} bytes that it states");
        return Err(Fault::Judged(Failure::Passing { cause, pause: Duration::ZERO }));
    }
    bytes.truncate(filled);
    Ok(bytes)
}

fn text<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

fn time(headers: &HeaderMap, name: &str) -> Option<SystemTime> {
    httpdate::parse_http_date(text(headers, name)?).ok()
}

/// The present by the server's clock.
fn now(headers: &HeaderMap) -> SystemTime {
    time(headers, "date").unwrap_or_else(SystemTime::now)
}

/// The offsets and the object's size in `bytes 10-19/100`, where the size may be `*`.
fn content_range(text: &str) -> Option<(Range<u64>, Option<u64>)> {
    let (offsets, size) = text.strip_prefix("bytes")?.trim_start().split_once('/')?;
    let (first, last) = offsets.split_once('-')?;
    let offsets = first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?;
    let size = if size == "*" { None } else { Some(size.parse().ok()?) };
    (!offsets.is_empty() && size.is_none_or(|size| offsets.end <= size)).then_some((offsets, size))
}

/// The codecs of an object that was uploaded compressed. It comes so, although we do not ask for that.
fn encoding(headers: &HeaderMap, call: &Call) -> crate::Result<Chain> {
    let values = headers.get_all("content-encoding").iter().map(|value| value.as_bytes());
    let mut codecs = Vec::new();
    for name in values.flat_map(|value| value.split(|&byte| byte == b',')) {
        let codec = match String::from_utf8_lossy(name.trim_ascii()).to_lowercase() {
            // S3 repeats the encoding of an upload, which it has undone.
            name if matches!(&*name, "" | "identity" | "aws-chunked") => continue,
            name if matches!(&*name, "gzip" | "x-gzip") => "gzip",
            name if name == "deflate" => "zlib",
            name if name == "zstd" => "zstd",
            name => Err(error!(Unsupported, "its Content-Encoding is \"{}\"", excerpt(&name)))?,
        };
        codecs.push(Extension::named(codec));
    }
    Chain::new(codecs.into_iter(), false, Items::BYTES, &HostCodecs::default(), call.max_buffer())
}

fn stamp(headers: &HeaderMap, size: Option<u64>) -> Stamp {
    let tag = headers.get("etag").filter(|tag| !tag.is_empty());
    let version = tag.or(headers.get("last-modified")).map(|value| value.as_bytes());
    // Many servers make their tags from a time in seconds, which a second change may not move.
    let is_recent = time(headers, "last-modified")
        .is_some_and(|modified| now(headers) <= modified + Duration::from_secs(2));
    let is_strong = tag.is_some_and(|tag| !tag.as_bytes().starts_with(b"W/"));
    let version = Version::from_slice(version.unwrap_or_default());
    Stamp { size, version, is_settled: is_strong && !is_recent }
}

fn retry_after(headers: &HeaderMap) -> Duration {
    let seconds = text(headers, "retry-after").and_then(|text| text.parse().ok());
    let until_date = || time(headers, "retry-after")?.duration_since(now(headers)).ok();
    seconds.map(Duration::from_secs).or_else(until_date).unwrap_or_default()
}
