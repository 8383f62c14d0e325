//! The chain by itself. `tests/peers/test_codecs.py` compares each codec with numcodecs.

use std::cell::Cell;
use std::ops::Range;

use bytes::Bytes;
use fastrand::Rng;

use super::*;
use crate::transfer::Wanted;
use crate::{Call, Error, Layout, Result};

const MAX_BUFFER: usize = 1 << 20;

/// The members of one v2 codec of each kind.
const EACH: [&str; 19] = [
    r#""id": "zstd""#,
    r#""id": "zstd", "checksum": true"#,
    r#""id": "gzip""#,
    r#""id": "zlib", "level": "4""#,
    r#""id": "lz4""#,
    r#""id": "bz2""#,
    r#""id": "lzma", "preset": 0"#,
    r#""id": "lzma", "format": 2, "preset": 0"#,
    r#""id": "lzma", "format": 3, "filters": [{"id": 3, "dist": 2}, {"id": 33, "preset": 0}]"#,
    r#""id": "blosc""#,
    r#""id": "blosc", "cname": "zstd", "shuffle": 2, "blocksize": 1000"#,
    r#""id": "blosc", "clevel": 0"#,
    r#""id": "crc32c""#,
    r#""id": "crc32""#,
    r#""id": "adler32""#,
    r#""id": "fletcher32""#,
    r#""id": "shuffle", "elementsize": 8"#,
    r#""id": "delta", "dtype": ">u2""#,
    r#""id": "astype", "encode_dtype": "<f4", "decode_dtype": "<u2""#,
];

fn chain(codecs: &[&str], item_size: usize) -> Chain {
    let filters = codecs.iter().map(|codec| format!("{{{codec}}}")).collect::<Vec<_>>().join(",");
    let document = r#""zarr_format": 2, "shape": [1], "chunks": [1], "order": "C""#;
    let layout = Layout::from_json(format!(r#"{{{document}, "filters": [{filters}]}}"#)).unwrap();
    let items = Items::new("", item_size, false);
    Chain::new(layout.codecs(0).unwrap(), true, items, &HostCodecs::new(), MAX_BUFFER).unwrap()
}

fn encode(chain: &Chain, decoded: &[u8]) -> Bytes {
    let mut out = vec![1, 2, 3];
    chain.encode(decoded, &mut out, &mut Scratch::default(), &Call::default()).unwrap();
    out.into()
}

fn decode(
    chain: &Chain,
    encoded: &dyn Encoded,
    wanted: Option<&Wanted>,
    size: usize,
) -> Result<Vec<u8>> {
    let mut out = vec![0xee; size];
    chain.decode(encoded, wanted, &mut out, &mut Scratch::default(), &Call::default()).map(|()| out)
}

#[test]
fn zstd_takes_no_more_working_memory_than_it_says() {
    for (level, size) in (1..=22).flat_map(|level| [5000, 300_000, 5 << 20].map(|n| (level, n))) {
        let chain = chain(&[&format!(r#""id": "zstd", "level": {level}"#)], 1);
        let mut scratch = Scratch::default();
        chain.encode(&vec![0; size], &mut Vec::new(), &mut scratch, &Call::default()).unwrap();
        // A copy allows this much more for what any context holds.
        let most = chain.working_size(size as u64, true) + (1 << 20);
        assert!(scratch.size() as u64 <= most, "level {level} of {size} bytes");
    }
}

/// Stretches of noise and of slowly changing items, so that some streams compress and some do not.
fn sample(rng: &mut Rng, size: usize, item_size: usize) -> Vec<u8> {
    let byte = |i: usize| match i / 3000 % 4 {
        0 => rng.u8(..),
        _ if i.is_multiple_of(item_size) => rng.u8(..4),
        _ => (i / 700) as u8,
    };
    (0..size).map(byte).collect()
}

struct Counted {
    bytes: Bytes,
    max_gap: usize,
    /// The requests and their bytes.
    traffic: Cell<(usize, usize)>,
}

impl Encoded for Counted {
    fn size(&self) -> usize {
        self.bytes.len()
    }

    fn get(&self, range: Range<usize>) -> Result<Bytes> {
        self.traffic.update(|(requests, bytes)| (requests + 1, bytes + range.len()));
        Ok(Bytes::copy_from_slice(&self.bytes[range]))
    }

    fn max_gap(&self) -> usize {
        self.max_gap
    }
}

fn check_parts(rng: &mut Rng, codecs: &[&str], item_size: usize, size: usize) {
    let (chain, data) = (chain(codecs, item_size), sample(rng, size, item_size));
    let bytes = encode(&chain, &data);
    assert!(decode(&chain, &bytes, None, size).unwrap() == data, "{codecs:?}");
    for max_gap in [0, 1, 300, 20_000] {
        let start = if rng.bool() { 0 } else { rng.usize(..size) };
        let span = start..if rng.bool() { size } else { rng.usize(start..size) + 1 };
        let mut wanted = Wanted::unmarked(span.clone()).unwrap();
        for _ in 0..1 << rng.u8(..7) {
            let start = rng.usize(span.clone());
            wanted.mark(start..span.end.min(start + 1 + (rng.usize(..size) >> rng.u8(..16))));
        }
        wanted.mark(span.end - 1..span.end);
        let stored = Counted { bytes: bytes.clone(), max_gap, traffic: Cell::default() };
        let part = decode(&chain, &stored, Some(&wanted), size).unwrap();
        for range in wanted.ranges(0..size) {
            assert!(
                part[range.clone()] == data[range.clone()],
                "{codecs:?} {item_size} {size} {range:?}"
            );
        }
    }
}

#[test]
fn a_part_equals_the_same_bytes_of_the_whole() {
    let rng = &mut Rng::with_seed(1);
    for codec in EACH {
        check_parts(rng, &[codec], 2, 9000);
    }
    for codec in [EACH[0], EACH[0], EACH[1], EACH[4]] {
        check_parts(rng, &[codec], 2, 600_000);
    }
    for name in ["lz4", "zstd", "zlib"] {
        for (shuffle, item_size) in (0..3).flat_map(|s| [1, 2, 3, 4, 8, 17].map(|size| (s, size))) {
            for block in [0, 128, rng.usize(..9000)] {
                let options =
                    format!(r#""cname": "{name}", "shuffle": {shuffle}, "blocksize": {block}"#);
                let size = 1 + (rng.usize(..24_000) >> rng.u8(..3).pow(3));
                check_parts(rng, &[&format!(r#""id": "blosc", {options}"#)], item_size, size);
            }
        }
    }
}

#[test]
fn little_more_is_fetched_than_is_wanted() {
    let data = sample(&mut Rng::with_seed(2), 2 << 20, 2);
    for (codec, cell) in [(EACH[0], 200_000), (EACH[9], 2_000_000), (EACH[11], 1_000_000)] {
        let chain = chain(&[codec], 2);
        let bytes = encode(&chain, &data);
        let traffic = |max_gap| {
            let stored = Counted { bytes: bytes.clone(), max_gap, traffic: Cell::default() };
            let part = decode(&chain, &stored, Some(&Wanted::all(cell..cell + 2)), data.len());
            assert_eq!(part.unwrap()[cell..cell + 2], data[cell..cell + 2]);
            stored.traffic.get()
        };
        let (requests, fetched) = traffic(16 << 10);
        assert!(requests <= 2 && fetched < bytes.len() / 5, "{codec}: {requests}, {fetched}");
        assert_eq!(traffic(2 << 20), (1, bytes.len()), "{codec}");
    }
}

#[test]
fn any_two_codecs_follow_each_other() {
    let rng = &mut Rng::with_seed(3);
    for (i, first) in EACH.into_iter().enumerate() {
        // The last three take whole items only.
        for second in [EACH[i * 7 % 16], EACH[(i + 3) % 16]] {
            let chain = chain(&[first, second], 2);
            for data in [Vec::new(), vec![7; 30_000], sample(rng, 4000, 2)] {
                let bytes = encode(&chain, &data);
                assert!(
                    decode(&chain, &bytes, None, data.len()).unwrap() == data,
                    "{first} {second}"
                );
                let found = chain.decode_unsized(&bytes, &mut Scratch::default(), &Call::default());
                assert!(found.unwrap() == data, "{first} {second}");
            }
        }
    }
}

#[test]
fn another_size_is_damage_and_names_the_codec() {
    let data = sample(&mut Rng::with_seed(4), 4000, 2);
    for codec in EACH {
        let (chain, name) = (chain(&[codec], 2), codec.split('"').nth(3).unwrap());
        let bytes = encode(&chain, &data);
        let cuts =
            [0, 1, 15, bytes.len() / 2, bytes.len() - 1].map(|end| (bytes.slice(..end), 4000));
        for (bytes, size) in cuts.into_iter().chain([(bytes.clone(), 3998), (bytes, 4002)]) {
            let error = decode(&chain, &bytes, None, size).expect_err(codec);
            assert!(matches!(error, Error::Parse { .. }), "{codec}: {error}");
            assert!(error.to_string().starts_with(&format!("codec {name}: ")), "{error}");
        }
    }
}

#[test]
fn a_frames_own_checksum_is_checked_for_a_part_too() {
    let data = sample(&mut Rng::with_seed(5), 400_000, 2);
    let mut bytes = encode(&chain(&[EACH[1]], 2), &data).to_vec();
    *bytes.last_mut().unwrap() ^= 1;
    let part =
        decode(&chain(&[EACH[0]], 2), &Bytes::from(bytes), Some(&Wanted::all(0..2)), data.len());
    assert!(part.unwrap_err().to_string().contains("checksum"));
}

#[test]
fn a_result_of_unknown_size_is_limited() {
    for codec in [EACH[0], EACH[2], EACH[3], EACH[4], EACH[9]] {
        let chain = chain(&[codec], 1);
        let decode = |size| {
            let bytes = encode(&chain, &vec![0; size]);
            chain.decode_unsized(&bytes, &mut Scratch::default(), &Call::default())
        };
        assert_eq!(decode(MAX_BUFFER).unwrap().len(), MAX_BUFFER);
        assert!(matches!(decode(MAX_BUFFER + 1), Err(Error::Limit { .. })), "{codec}");
    }
}

#[test]
fn a_bad_option_for_encoding_stops_only_a_write() {
    let bytes = encode(&chain(&[EACH[3]], 1), b"cells");
    let chain = chain(&[r#""id": "zlib", "level": "high""#], 1);
    assert_eq!(decode(&chain, &bytes, None, 5).unwrap(), b"cells");
    let message = r#"codec zlib: level: expected an integer from -1 to 9, found "high""#;
    assert_eq!(chain.check_encodable().unwrap_err().to_string(), message);
}
