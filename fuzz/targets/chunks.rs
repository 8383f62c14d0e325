//! Any bytes as a stored chunk, and as cells to store. The first byte chooses the codecs, the second
//! the data type, the next two the number of cells, and two more the part that is read by itself.

#![no_main]

use zarrplan::store::Settings;
use zarrplan::transfer::Target;
use zarrplan::{Array, Error, Store};

/// The `filters` of a v2 array. The decoders that are our own come first.
const CHAINS: [&str; 16] = [
    r#"{"id": "blosc", "cname": "lz4", "shuffle": 1, "blocksize": 512}"#,
    r#"{"id": "blosc", "cname": "zstd", "shuffle": 2, "blocksize": 256}"#,
    r#"{"id": "blosc", "cname": "zlib", "shuffle": 0}"#,
    r#"{"id": "zlib"}, {"id": "blosc"}"#,
    r#"{"id": "packbits"}"#,
    r#"{"id": "delta", "dtype": "|u1", "astype": ">i4"}, {"id": "shuffle", "elementsize": 4}"#,
    r#"{"id": "astype", "decode_dtype": "|u1", "encode_dtype": "<f2"}"#,
    r#"{"id": "fixedscaleoffset", "dtype": "|u1", "astype": "<f8", "scale": 2, "offset": 1}"#,
    r#"{"id": "fletcher32"}"#,
    r#"{"id": "crc32"}, {"id": "lz4"}"#,
    r#"{"id": "lz4"}"#,
    r#"{"id": "zstd"}"#,
    r#"{"id": "gzip"}"#,
    r#"{"id": "bz2"}"#,
    r#"{"id": "lzma", "preset": 0}"#,
    r#"{"id": "lzma", "format": 3, "filters": [{"id": 3}, {"id": 33, "preset": 0}]}"#,
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let &[chain, width, low, high, start, step, ref bytes @ ..] = input else { return };
    let codecs = CHAINS[usize::from(chain) % CHAINS.len()];
    let is_packed = codecs.contains("packbits");
    let width = if is_packed { 1 } else { usize::from(width % 17) + 1 };
    let count = usize::from(u16::from_le_bytes([low, high]) % 4096) + 1;
    let (start, step) = (usize::from(start) * count / 256, usize::from(step) + 1);

    let mut settings = Settings::default();
    (settings.cache_size, settings.max_buffer) = (0, 1 << 20);
    let store = Store::memory().with_settings(settings);
    let document = format!(
        r#"{{"zarr_format": 2, "shape": [{count}], "chunks": [{count}], "dtype": "|V{width}",
            "order": "C", "fill_value": null, "filters": [{codecs}], "compressor": null}}"#
    );
    store.put(".zarray", document).unwrap();
    let array = Array::open_in(&store, "").unwrap();
    let end = (start + 9 * step).min(count);
    let view = array.select_text(&format!("{start}:{end}:{step}")).unwrap();
    let part_of = |cells: &[u8]| -> Vec<u8> {
        cells.chunks(width).take(end).skip(start).step_by(step).flatten().copied().collect()
    };

    store.put("0", bytes).unwrap();
    let part = read(&view, width);
    if let Some(whole) = read(&array, width) {
        assert_eq!(part, Some(part_of(&whole)));
    }

    let cells = bytes.iter().cycle().map(|byte| if is_packed { byte & 1 } else { *byte });
    let cells: Vec<u8> = cells.take(count * width).collect();
    if !cells.is_empty() {
        array.write_targets(None, &[Target::new(array.transform())], &cells).unwrap();
        assert_eq!(read(&view, width), Some(part_of(&cells)));
        assert_eq!(read(&array, width), Some(cells));
    }
});

/// `None` if the chunk is refused, which must be for its bytes.
fn read(view: &Array, width: usize) -> Option<Vec<u8>> {
    let mut cells = vec![0; view.shape()[0] as usize * width];
    match view.read_targets(None, &[Target::new(view.transform())], &mut cells) {
        Ok(()) => Some(cells),
        Err(Error::Parse { .. } | Error::Unsupported { .. } | Error::Limit { .. }) => None,
        Err(error) => panic!("{error}"),
    }
}
